// A seven-point stencil. Each work-item marches up a column, and keeps three of its cells.
// launch: --global 16,16 --local 16,8 --arg buf:f32:8192 --arg buf:f32:8192:random=0..8
// launch: --arg i32=16 --arg i32=16 --arg i32=32 --arg f32=0.125
kernel void heat_3d(global float *restrict next, global const float *restrict now, int nx, int ny,
                    int nz, float rate) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x == 0 || y == 0 || x >= nx - 1 || y >= ny - 1)
        return;
    int plane = nx * ny;
    int cell = y * nx + x + plane;
    float below = now[cell - plane];
    float here = now[cell];
    for (int z = 1; z < nz - 1; z++, cell += plane) {
        float above = now[cell + plane];
        float around = now[cell - 1] + now[cell + 1] + now[cell - nx] + now[cell + nx];
        next[cell] = here + rate * (around + below + above - 6 * here);
        below = here;
        here = above;
    }
}
