// The guest's image, with the panel over it at twice its size. The window's first row is at the bottom.
layout(location = 2) uniform uvec4 image_rect;
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D panel;
in vec2 position;
out vec4 color;

const int MARGIN_PX = 16;

void main()
{
    ivec2 at = ivec2((position * vec2(0.5, -0.5) + 0.5) * vec2(image_rect.zw));
    color = texelFetch(image, ivec2(image_rect.xy) + at, 0);
    ivec2 in_panel = (at - MARGIN_PX) >> 1;
    if (all(lessThan(uvec2(in_panel), uvec2(textureSize(panel, 0))))) {
        vec4 over = texelFetch(panel, in_panel, 0);
        color.rgb = mix(color.rgb, over.rgb, over.a);
    }
}
