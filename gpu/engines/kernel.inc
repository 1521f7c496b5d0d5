// The texel codec and the filter, in the common subset of C and GLSL, so that a blit gives the same bytes on
// the CPU and on the GPU. kernel.h and the backend's shader each supply:
//   FUNCTION, PRECISE, UNROLL, FOUR, STRUCT(name), the float bit casts, high_product, decode_unorm and srgb_step.
// Drivers differ in division, pow, denormals and NaNs, so the codec works in integers, and floats meet only
// in the filter's products and sums, which both languages round correctly.
//
// A loop up to FOUR has a large body. A shader hides that bound from the driver, which would unroll the loop
// and take many seconds to compile the result. Such a loop picks from arrays with ONE_OF_FOUR, because a
// changing index would move them out of a GPU's registers.
#define ONE_OF_FOUR(array, i) ((i) < 2U ? ((i) == 0U ? (array)[0] : (array)[1]) : ((i) == 2U ? (array)[2] : (array)[3]))

// How a field's bits are read. The first seven are enum txs_numeric.
#define KIND_UNORM 0U
#define KIND_SNORM 1U
#define KIND_UINT 2U
#define KIND_SINT 3U
#define KIND_SFLOAT 4U
#define KIND_UFLOAT 5U
#define KIND_SRGB 6U
#define KIND_SHARED_EXPONENT 7U

#define FLOAT_SIGN 0x80000000U
#define FLOAT_INFINITY 0x7f800000U
#define FLOAT_NAN 0x7fc00000U
#define FLOAT_ONE 0x3f800000U
#define FLOAT_MANTISSA 0x007fffffU
// 2^-87. Smaller values blend as zero, so that no product or sum is a denormal.
#define FLOAT_TINY 0x14000000U
// 65408, the largest value with a shared exponent.
#define FLOAT_SHARED_MAX 0x477f8000U
#define SHARED_EXPONENT_SHIFT 27U

// The weights of the filter along one axis, and those of a blend.
#define WEIGHT_ONE 256U
#define BLEND_ONE 65536U

// As enum txs_operation_kind.
#define OPERATION_ROP 1U
#define OPERATION_SCALE 2U
#define OPERATION_BLEND 3U

// An element's bits, or its four components.
STRUCT(Words)
{
    uint at[4];
};

STRUCT(Field)
{
    uint shift;
    uint bits; // Zero: the element has no such field.
    uint kind;
};

// How one component of the output is made: from a field of the source, or from a constant.
STRUCT(Lane)
{
    Field from;
    Field to;
    uint constant; // The value, if there is no field to take it from.
};

// Positions along x or y, in signed 32.32.
STRUCT(Axis)
{
    uint start_low;
    uint start_high;
    uint step_low;
    uint step_high;
    uint last;        // The source's last element.
    uint weight_mask; // Zero when not filtering.
};

// The planned form of a struct txs_operation, without the pattern's cells.
STRUCT(Operation)
{
    uint kind;
    uint rop;
    uint keeps_source_bits; // The source is not converted, so its padding takes part too.
    Lane alpha;             // It gives 16 bits.
    uint alpha_factor;
    uint factors[4];
    Words copied_bits;
    uint skips_transparent;
    uint required_bits;
    uint key_mask;
    uint key;
    uint pattern_width; // In cells.
    uint pattern_x;
    uint pattern_y;
};

// The two source elements on either side of a position, and the weight of the second.
STRUCT(Tap)
{
    uint first;
    uint second;
    uint weight;
};

FUNCTION Tap axis_tap(Axis axis, uint n)
{
    uint low = axis.start_low + axis.step_low * n;
    uint carry = low < axis.start_low ? 1U : 0U;
    uint high = axis.start_high + axis.step_high * n + high_product(axis.step_low, n) + carry;
    bool is_before = high >= 0x80000000U;
    bool is_between = high < axis.last;
    Tap tap;
    tap.first = is_between ? high : (is_before ? 0U : axis.last);
    tap.weight = is_between ? (low >> 24U) & axis.weight_mask : 0U;
    tap.second = tap.weight != 0U ? tap.first + 1U : tap.first;
    return tap;
}

// As ?:, but without a branch. Arithmetic on floats behind one keeps GCC from making vector code.
FUNCTION uint choose(bool condition, uint a, uint b)
{
    return b ^ ((a ^ b) & (0U - uint(condition)));
}

FUNCTION uint low_bits(uint count)
{
    return count >= 32U ? 0xffffffffU : (1U << count) - 1U;
}

FUNCTION uint sign_extend(uint value, uint bits)
{
    uint top = 1U << (bits - 1U);
    return (value ^ top) - top;
}

// Divides by 2^count, rounding halves up.
FUNCTION uint shift_rounding(uint value, uint count)
{
    return count > 32U ? 0U : ((value >> (count - 1U)) + 1U) >> 1U;
}

FUNCTION uint significand_of(uint value)
{
    return (value & FLOAT_MANTISSA) | 0x00800000U;
}

// The float `count` * 2^-scale, which must be exact.
FUNCTION uint scaled_float(uint count, uint scale)
{
    return choose(count == 0U, 0U, floatBitsToUint(float(count)) - (scale << 23U));
}

// A float cut to [0, limit], with NaN as zero.
FUNCTION uint clamp_float(uint value, uint limit)
{
    return value > FLOAT_INFINITY ? 0U : (value < limit ? value : limit);
}

// Multiplies by 2^bits - 1 in integers: it subtracts one part in 2^bits from the significand, and then
// shifts.
FUNCTION uint encode_unorm(uint value, uint bits)
{
    uint clamped = clamp_float(value, FLOAT_ONE);
    uint digits = significand_of(clamped) << 8U;
    return shift_rounding(digits - 1U - ((digits - 1U) >> bits), 158U - bits - (clamped >> 23U));
}

FUNCTION uint decode_snorm(uint value, uint bits)
{
    uint extended = sign_extend(value, bits);
    uint negative = extended & FLOAT_SIGN;
    uint magnitude = negative != 0U ? 0U - extended : extended;
    return negative | choose(magnitude > low_bits(bits - 1U), FLOAT_ONE, decode_unorm(magnitude, bits - 1U));
}

FUNCTION uint encode_snorm(uint value, uint bits)
{
    uint magnitude = encode_unorm(value & ~FLOAT_SIGN, bits - 1U);
    return (value >= FLOAT_SIGN ? 0U - magnitude : magnitude) & low_bits(bits);
}

// The magnitude of a float with five bits of exponent.
FUNCTION uint decode_small_float(uint value, uint mantissa_bits)
{
    uint exponent = value >> mantissa_bits;
    uint normal = (value << (23U - mantissa_bits)) + ((exponent == 31U ? 224U : 112U) << 23U);
    return choose(exponent == 0U, scaled_float(value, 14U + mantissa_bits), normal);
}

FUNCTION uint decode_half(uint value)
{
    return (value >> 15U << 31U) | decode_small_float(value & 0x7fffU, 10U);
}

// Rounds to the nearest, and ties to even. Finite values stop at `largest`.
FUNCTION uint encode_small_float(uint magnitude, uint mantissa_bits, uint largest)
{
    uint exponent = magnitude >> 23U;
    bool is_normal = exponent > 112U;
    uint digits = is_normal ? magnitude - (112U << 23U) : significand_of(magnitude);
    // Dropping 25 of a significand's 24 bits leaves zero, as dropping more would.
    uint dropped = (is_normal ? 23U : 136U - exponent) - mantissa_bits;
    dropped = dropped < 25U ? dropped : 25U;
    uint rounded = (digits + (0xffffffffU >> (32U - dropped) >> 1U) + ((digits >> dropped) & 1U)) >> dropped;
    uint special = (magnitude == FLOAT_INFINITY ? 62U : 63U) << (mantissa_bits - 1U);
    return choose(magnitude >= FLOAT_INFINITY, special, rounded < largest ? rounded : largest);
}

// srgb_step(2n) is the linear value of code n, and srgb_step(2n - 1) the least that rounds to it.
FUNCTION uint encode_srgb(uint value)
{
    uint clamped = clamp_float(value, FLOAT_ONE);
    uint code = 0U;
    UNROLL
    for (uint bit = 128U; bit != 0U; bit >>= 1U)
        code += clamped >= srgb_step(2U * (code + bit) - 1U) ? bit : 0U;
    return code;
}

// OpenGL 4.5, section 8.5.2.
FUNCTION uint encode_shared_exponent(Words color)
{
    uint largest = 0U;
    for (uint i = 0U; i < 3U; i++) {
        color.at[i] = clamp_float(color.at[i], FLOAT_SHARED_MAX);
        largest = color.at[i] > largest ? color.at[i] : largest;
    }
    // Adding half a step first carries into the exponent if the mantissa would round up to 512.
    uint biased = (largest + 0x4000U) >> 23U;
    uint exponent = biased > 111U ? biased - 111U : 0U;
    uint bits = exponent << SHARED_EXPONENT_SHIFT;
    for (uint i = 0U; i < 3U; i++)
        bits |= shift_rounding(significand_of(color.at[i]), 126U + exponent - (color.at[i] >> 23U))
                << (9U * i);
    return bits;
}

FUNCTION uint field_bits(Words element, Field field)
{
    uint low = field.shift < 32U ? element.at[0] : element.at[1];
    uint high = field.shift < 96U ? element.at[2] : element.at[3];
    return ((field.shift < 64U ? low : high) >> (field.shift & 31U)) & low_bits(field.bits);
}

FUNCTION Words with_field(Words element, Field field, uint bits)
{
    for (uint i = 0U; i < 4U; i++)
        element.at[i] |= field.shift >> 5U == i ? bits << (field.shift & 31U) : 0U;
    return element;
}

// Sets a word that is still zero.
FUNCTION Words with_word(Words words, uint index, uint value)
{
    Field word = {32U * index, 32U, KIND_UINT};
    return with_field(words, word, value);
}

// A component: an integer, or a float's bits.
FUNCTION uint decode_field(Words element, Field field)
{
    uint value = field_bits(element, field);
    switch (field.kind) {
    case KIND_UNORM:
        return decode_unorm(value, field.bits);
    case KIND_SNORM:
        return decode_snorm(value, field.bits);
    case KIND_SINT:
        return sign_extend(value, field.bits);
    case KIND_SFLOAT:
        return choose(field.bits == 32U, value, decode_half(value));
    case KIND_UFLOAT:
        return decode_small_float(value, field.bits - 5U);
    case KIND_SRGB:
        return srgb_step(2U * value);
    case KIND_SHARED_EXPONENT:
        return scaled_float(value, 24U - (element.at[0] >> SHARED_EXPONENT_SHIFT));
    default:
        return value;
    }
}

FUNCTION uint encode_sint(uint value, uint bits)
{
    uint largest = low_bits(bits - 1U);
    if (value + largest + 1U <= low_bits(bits))
        return value & low_bits(bits);
    return value >= 0x80000000U ? largest + 1U : largest;
}

FUNCTION uint encode_ufloat(uint value, uint bits)
{
    uint magnitude = value & ~FLOAT_SIGN;
    bool is_negative = value >= FLOAT_SIGN && magnitude <= FLOAT_INFINITY;
    return is_negative ? 0U : encode_small_float(magnitude, bits - 5U, (31U << (bits - 5U)) - 1U);
}

// A field's bits. A shared exponent needs all three colours, so these pass through for pack_element.
FUNCTION uint encode_field(uint value, Field field)
{
    switch (field.kind) {
    case KIND_UNORM:
        return encode_unorm(value, field.bits);
    case KIND_SNORM:
        return encode_snorm(value, field.bits);
    case KIND_UINT:
        return value < low_bits(field.bits) ? value : low_bits(field.bits);
    case KIND_SINT:
        return encode_sint(value, field.bits);
    case KIND_SFLOAT:
        if (field.bits == 32U)
            return value;
        return (value >> 31U << 15U) | encode_small_float(value & ~FLOAT_SIGN, 10U, 0x7c00U);
    case KIND_UFLOAT:
        return encode_ufloat(value, field.bits);
    case KIND_SRGB:
        return encode_srgb(value);
    default:
        return value;
    }
}

FUNCTION Words pack_element(Words encoded, const Lane lanes[4])
{
    Words element = {{0U, 0U, 0U, 0U}};
    if (lanes[0].to.kind == KIND_SHARED_EXPONENT)
        return with_field(element, lanes[0].to, encode_shared_exponent(encoded));
    for (uint i = 0U; i < 4U; i++)
        element = with_field(element, lanes[i].to, encoded.at[i]);
    return element;
}

FUNCTION bool is_integer_kind(uint kind)
{
    return kind == KIND_UINT || kind == KIND_SINT;
}

// Whether the bits mean the same on both sides.
FUNCTION bool is_direct(Lane lane)
{
    return lane.from.kind == lane.to.kind && lane.from.bits == lane.to.bits &&
           lane.to.kind != KIND_SHARED_EXPONENT;
}

FUNCTION bool changes_sign(Lane lane)
{
    return is_integer_kind(lane.from.kind) && lane.from.kind != lane.to.kind;
}

// The nearest integer of the other signedness.
FUNCTION uint clamp_sign(uint value, uint kind)
{
    return value < 0x80000000U ? value : (kind == KIND_SINT ? 0U : 0x7fffffffU);
}

// The weight, in 65536ths, of a corner: bit 0 is set on the right, bit 1 at the bottom.
FUNCTION uint corner_weight(uint corner, uint right, uint bottom)
{
    return ((corner & 1U) != 0U ? right : WEIGHT_ONE - right) *
           ((corner & 2U) != 0U ? bottom : WEIGHT_ONE - bottom);
}

// Whether the filter can work on the fields' bits as integers, without decoding them or overflowing a word.
FUNCTION bool blends_as_integers(Lane lane)
{
    return is_direct(lane) && lane.to.kind == KIND_UNORM && lane.to.bits <= 16U;
}

// A corner without weight adds nothing, even if it is infinite.
FUNCTION float add_weighted(float sum, uint value, uint weight)
{
    uint counted = choose(weight == 0U, 0U, choose((value & ~FLOAT_SIGN) < FLOAT_TINY, 0U, value));
    PRECISE float part = uintBitsToFloat(counted) * uintBitsToFloat(scaled_float(weight, 16U));
    PRECISE float total = sum + part;
    return total;
}

FUNCTION uint blended_value(float sum)
{
    uint value = floatBitsToUint(sum);
    return (value & ~FLOAT_SIGN) > FLOAT_INFINITY ? FLOAT_NAN : value;
}

FUNCTION uint convert_lane(Words element, Lane lane)
{
    if (is_direct(lane))
        return field_bits(element, lane.from);
    uint value = decode_field(element, lane.from);
    return encode_field(changes_sign(lane) ? clamp_sign(value, lane.from.kind) : value, lane.to);
}

FUNCTION uint filter_lane(const Words corners[4], uint right, uint bottom, Lane lane)
{
    if (blends_as_integers(lane)) {
        uint total = 0U;
        for (uint i = 0U; i < 4U; i++)
            total += field_bits(corners[i], lane.from) * corner_weight(i, right, bottom);
        return shift_rounding(total, 16U);
    }
    PRECISE float sum = 0.0F;
    for (uint i = 0U; i < FOUR; i++)
        sum = add_weighted(sum, decode_field(ONE_OF_FOUR(corners, i), lane.from), corner_weight(i, right, bottom));
    return encode_field(blended_value(sum), lane.to);
}

// A lane's bits, from the four source elements around a position and the weights of the right and the bottom
// ones.
FUNCTION uint resample_lane(const Words corners[4], uint right, uint bottom, Lane lane)
{
    if (lane.from.bits == 0U)
        return lane.constant;
    if (right + bottom != 0U && !is_integer_kind(lane.from.kind))
        return filter_lane(corners, right, bottom, lane);
    uint nearest = (right >= WEIGHT_ONE / 2U ? 1U : 0U) + (bottom >= WEIGHT_ONE / 2U ? 2U : 0U);
    return convert_lane(ONE_OF_FOUR(corners, nearest), lane);
}

FUNCTION Words resample_element(const Words corners[4], uint right, uint bottom, const Lane lanes[4])
{
    Words encoded = {{0U, 0U, 0U, 0U}};
    for (uint i = 0U; i < FOUR; i++) {
        Lane lane = ONE_OF_FOUR(lanes, i);
        if (lane.to.bits != 0U)
            encoded = with_word(encoded, i, resample_lane(corners, right, bottom, lane));
    }
    return pack_element(encoded, lanes);
}

// A weight in 65536ths times a factor in 255ths.
FUNCTION uint times_factor(uint weight, uint factor)
{
    return (weight * factor + 127U) / 255U;
}

// The source's components stay floats until they are blended, so the result is rounded only once.
FUNCTION Words blend_element(const Words corners[4], uint right, uint bottom, const Lane lanes[4],
                             Operation operation, uint alpha, Words old)
{
    uint coverage = alpha + (alpha >> 15U);
    uint source_weight = operation.kind == OPERATION_BLEND ? coverage : BLEND_ONE;
    uint old_weight =
        operation.kind == OPERATION_SCALE ? 0U : BLEND_ONE - times_factor(coverage, operation.alpha_factor);
    Words encoded = {{0U, 0U, 0U, 0U}};
    for (uint i = 0U; i < FOUR; i++) {
        Lane lane = ONE_OF_FOUR(lanes, i);
        Field to = lane.to;
        if (to.bits == 0U)
            continue;
        Lane as_float = {lane.from, {0U, 32U, KIND_SFLOAT}, lane.constant != 0U ? FLOAT_ONE : 0U};
        uint value = resample_lane(corners, right, bottom, as_float);
        if (field_bits(operation.copied_bits, to) == 0U) {
            uint weight = times_factor(source_weight, ONE_OF_FOUR(operation.factors, i));
            PRECISE float sum = add_weighted(0.0F, value, weight);
            value = blended_value(add_weighted(sum, decode_field(old, to), old_weight));
        }
        encoded = with_word(encoded, i, encode_field(value, to));
    }
    return pack_element(encoded, lanes);
}

FUNCTION uint apply_rop(uint rop, uint old, uint source, uint pattern)
{
    uint result = 0U;
    for (uint term = 0U; term < 8U; term++) {
        uint matches = ((term & 1U) != 0U ? old : ~old) & ((term & 2U) != 0U ? source : ~source) &
                       ((term & 4U) != 0U ? pattern : ~pattern);
        result |= (rop >> term & 1U) != 0U ? matches : 0U;
    }
    return result;
}

// The index of the pattern's cell for an element of the output.
FUNCTION uint pattern_cell(Operation operation, uint x_el, uint y_el)
{
    uint column = (x_el + operation.pattern_x) & (operation.pattern_width - 1U);
    return ((y_el + operation.pattern_y) * operation.pattern_width + column) & 63U;
}

// What an element of the output becomes, given what it holds and its cell of the pattern.
FUNCTION Words operate(const Words corners[4], uint right, uint bottom, const Lane lanes[4],
                       Operation operation, Words old, uint pattern)
{
    uint alpha = resample_lane(corners, right, bottom, operation.alpha);
    Words result = corners[0];
    if (operation.kind >= OPERATION_SCALE)
        result = blend_element(corners, right, bottom, lanes, operation, alpha, old);
    else if (operation.keeps_source_bits == 0U)
        result = resample_element(corners, right, bottom, lanes);
    for (uint i = 0U; i < 4U; i++) {
        uint copied = operation.kind == OPERATION_ROP ? operation.copied_bits.at[i] : 0xffffffffU;
        result.at[i] = (apply_rop(operation.rop, old.at[i], result.at[i], pattern) & ~copied) | (result.at[i] & copied);
    }
    bool is_transparent = (operation.skips_transparent != 0U && alpha == 0U) ||
                          (operation.required_bits != 0U && (result.at[0] & operation.required_bits) == 0U);
    bool is_keyed = operation.key_mask != 0U && ((result.at[0] ^ operation.key) & operation.key_mask) == 0U;
    if (is_transparent || is_keyed)
        return old;
    return result;
}
