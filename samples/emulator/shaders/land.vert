// A strip of triangles for each row of the ring.
#include "world.glsl"

layout(binding = 1) uniform sampler2D land;
out vec3 from_eye;
out vec3 albedo;

void main()
{
    ivec2 at = ivec2(gl_VertexID >> 1, gl_InstanceID + (gl_VertexID & 1));
    vec4 texel = texelFetch(land, ivec2(at.x, (uint(at.y) + frame) % uint(SIDE_PX)), 0);
    albedo = texel.rgb;
    from_eye = vec3(at.x, texel.a * 60.0, at.y) - EYE;
    gl_Position = vec4(from_eye.xy * LENS + vec2(0.0, HORIZON * from_eye.z), from_eye.z - 2.0, from_eye.z);
}
