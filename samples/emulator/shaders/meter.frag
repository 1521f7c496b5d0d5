// Writes the game's struct reading.
#include "world.glsl"

layout(binding = 1) uniform usampler2D land_bits;
layout(binding = 2) uniform sampler2D scene;
in vec2 position;
out uvec4 reading;

void main()
{
    vec3 light = texelFetch(scene, ivec2((position * 0.5 + 0.5) * vec2(textureSize(scene, 0))), 0).rgb;
    ivec2 newest = ivec2(int(gl_FragCoord.y) * 16 + int(gl_FragCoord.x), (frame - 1u) % uint(SIDE_PX));
    reading = uvec4(floatBitsToUint(dot(light, vec3(0.2126, 0.7152, 0.0722))), frame,
                    texelFetch(land_bits, newest, 0).r, round(texelFetch(clouds, newest, 0).r * 255.0));
}
