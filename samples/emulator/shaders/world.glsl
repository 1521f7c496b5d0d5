// The camera and the sky. The guest's images have their first row at the top.
layout(location = 0) uniform uint frame;
layout(binding = 0) uniform sampler2D clouds;

const int SIDE_PX = 256;
const vec2 LENS = vec2(1.0, -16.0 / 9.0) * 1.15;
const float HORIZON = -0.12; // Where it crosses the screen.
const vec3 EYE = vec3(128.0, 17.0, 0.0); // In texels of the land, from the oldest row.

// It rises and sets, so the exposure has something to follow.
vec3 sun()
{
    return normalize(vec3(0.14, 0.17 + 0.13 * sin(float(frame) / 150.0), 1.0));
}

vec3 sunlight()
{
    return vec3(1.0, 0.45 + sun().y, 0.14 + sun().y) * (0.6 + 14.0 * sun().y);
}

vec3 haze(vec3 ray)
{
    float glow = max(dot(ray, sun()), 0.0);
    vec3 air = mix(vec3(0.22, 0.13, 0.17), vec3(0.015, 0.05, 0.17), smoothstep(0.0, 0.36, ray.y));
    return air * sunlight().r + sunlight() * (0.2 * pow(glow, 24.0) + 0.5 * pow(glow, 300.0));
}

vec3 sky(vec3 ray)
{
    vec3 color = haze(ray) + sunlight() * 12.0 * smoothstep(0.9994, 0.9995, dot(ray, sun()));
    // The cloud ring reaches as far as the land's.
    vec2 at = ray.xz / max(ray.y, 0.001) * 24.0;
    float cover = smoothstep(0.5, 0.72, textureLod(clouds, (at + vec2(0, frame % 256u)) / 256.0, 0.0).r);
    cover *= 1.0 - smoothstep(120.0, 250.0, at.y);
    return mix(color, haze(ray) * 0.6 + sunlight() * vec3(0.3, 0.24, 0.36), cover * 0.8);
}
