// Does nothing: see TXS_GL_EMPTY_KERNEL.
layout(local_size_x = 1) in;

void main()
{
}
