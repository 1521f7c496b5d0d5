// Makes the driver bind a texture of FROM_SHAPE and an image. It runs as one invocation, which touches neither, so their
// formats and the image's shape do not matter.
layout(local_size_x = 1) in;

#if FROM_SHAPE == 1
layout(binding = 0) uniform sampler1DArray source;
#define SIZE textureSize(source, 0)
#elif FROM_SHAPE == 2
layout(binding = 0) uniform sampler2DArray source;
#define SIZE textureSize(source, 0)
#elif FROM_SHAPE == 3
layout(binding = 0) uniform sampler3D source;
#define SIZE textureSize(source, 0)
#else
layout(binding = 0) uniform sampler2DMSArray source;
#define SIZE textureSize(source)
#endif
layout(binding = 0) writeonly uniform uimage2D image;

void main()
{
    if (gl_WorkGroupID.x != 0u)
        imageStore(image, ivec2(0), uvec4(SIZE.x));
}
