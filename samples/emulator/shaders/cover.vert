// One triangle over the whole target.
out vec2 position;

void main()
{
    position = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    gl_Position = vec4(position, 0.0, 1.0);
}
