// Integrates Lorenz's equations in double precision, by the classical method of order four.
// launch: --global 128 --local 64 --arg buf:f64:384:random=-8..8 --arg f64=0.005 --arg i32=40
static double3 slope(double3 p) {
    return (double3)(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z);
}

kernel void runge_kutta(global double *points, double h, int steps) {
    double3 p = vload3(get_global_id(0), points);
    for (int step = 0; step < steps; step++) {
        double3 k1 = slope(p);
        double3 k2 = slope(p + h / 2 * k1);
        double3 k3 = slope(p + h / 2 * k2);
        double3 k4 = slope(p + h * k3);
        p += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
    }
    vstore3(p, get_global_id(0), points);
}
