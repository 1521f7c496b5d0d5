layout(location = 1) uniform float exposure;
layout(binding = 0) uniform sampler2D scene;
out vec4 color;

void main()
{
    vec3 light = texelFetch(scene, ivec2(gl_FragCoord.xy), 0).rgb * exposure;
    color = vec4(pow(1.0 - exp(-1.5 * light), vec3(1.0 / 1.8)), 1.0);
}
