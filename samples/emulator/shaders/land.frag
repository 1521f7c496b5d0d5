#include "world.glsl"

in vec3 from_eye;
in vec3 albedo;
out vec4 color;

void main()
{
    vec3 ray = normalize(from_eye);
    vec3 normal = normalize(cross(dFdy(from_eye), dFdx(from_eye)));
    normal *= sign(normal.y);
    vec3 ambient = vec3(0.2, 0.24, 0.38) * sunlight().r * (0.3 + 0.7 * normal.y);
    vec3 lit = albedo * (ambient + 2.2 * sunlight() * max(dot(normal, sun()), 0.0));
    if (from_eye.y + EYE.y < 0.02) // The river mirrors the sky.
        lit = mix(lit * 0.5, sky(ray * vec3(1, -1, 1)), 0.15 + 0.7 * pow(1.0 + ray.y, 4.0));
    float fog = pow(min(from_eye.z / float(SIDE_PX - 1), 1.0), 2.2);
    color = vec4(mix(lit, haze(ray), fog), 1.0);
}
