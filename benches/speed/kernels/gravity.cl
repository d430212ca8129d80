// The potential at each of n bodies on a line, in double precision.
kernel void gravity(global float *out, global const float *places, int n) {
    int i = get_global_id(0);
    double here = places[i], sum = 0;
    for (int j = 0; j < n; j++) {
        double distance = places[j] - here;
        sum += 1.0 / sqrt(distance * distance + 0.25);
    }
    out[i] = sum;
}
