// Follows the logistic map in double precision, where it settles on a cycle.
kernel void logistic(global float *out, global const float *rates, int steps) {
    int i = get_global_id(0);
    double rate = 2.5 + rates[i] / 20.0, x = 0.3;
    for (int step = 0; step < steps; step++)
        x = rate * x * (1.0 - x);
    out[i] = x;
}
