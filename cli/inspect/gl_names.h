#ifndef CLI_INSPECT_GL_NAMES_H
#define CLI_INSPECT_GL_NAMES_H

#include <GL/glew.h>

// As "GL_RGBA8", or the number if it has no name here. Free the result with g_free.
char *gl_format_name(GLenum internal_format);

#endif
