#include "world.glsl"

in vec2 position;
out vec4 color;

void main()
{
    color = vec4(sky(normalize(vec3((position - vec2(0.0, HORIZON)) / LENS, 1.0))), 1.0);
}
