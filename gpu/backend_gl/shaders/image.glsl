// The image that a kernel writes, unless TO_SHAPE is zero: a storage's raw view. No kernel reads it, since
// that would take a program for each size of element.
#ifdef LEVELS
layout(binding = 0) writeonly uniform uimage2DArray images[LEVELS];
#define image images[band]
#elif TO_SHAPE == 1
layout(binding = 0) writeonly uniform uimage1DArray image;
#elif TO_SHAPE == 2
layout(binding = 0) writeonly uniform uimage2DArray image;
#elif TO_SHAPE == 3
layout(binding = 0) writeonly uniform uimage3D image;
#endif

// `at` is x, y and slice.
#if TO_SHAPE == 1
#define STORE_IMAGE(at, bits) imageStore(image, (at).xz, bits)
#else
#define STORE_IMAGE(at, bits) imageStore(image, at, bits)
#endif
