// One step of heat diffusion on a square grid whose border stays as it is.
kernel void stencil(global float *next, global const float *now, int n) {
    int column = get_global_id(0), row = get_global_id(1), at = row * n + column;
    float heat = now[at];
    if (column > 0 && column < n - 1 && row > 0 && row < n - 1)
        heat = 0.5f * heat + 0.125f * (now[at - 1] + now[at + 1] + now[at - n] + now[at + n]);
    next[at] = heat;
}
