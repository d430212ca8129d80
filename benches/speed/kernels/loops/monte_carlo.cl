// The mean payoff of an Asian option over random paths, with normal numbers by Box and Muller.
// launch: --global 128 --local 64 --arg buf:f32:128 --arg u64=12345 --arg i32=4 --arg i32=16
// launch: --arg f32=0.001 --arg f32=0.05
static float uniform(ulong *state) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return ((uint)(*state >> 40) + 1) * 0x1p-24f;
}

kernel void monte_carlo(global float *payoffs, ulong seed, int paths, int steps, float drift,
                        float volatility) {
    ulong state = seed + get_global_id(0) * 0x9e3779b97f4a7c15;
    float total = 0;
    for (int path = 0; path < paths; path++) {
        float price = 1;
        float sum = 0;
        for (int step = 0; step < steps; step++) {
            float radius = sqrt(-2 * log(uniform(&state)));
            float normal = radius * cospi(2 * uniform(&state));
            price *= exp(drift + volatility * normal);
            sum += price;
        }
        total += fmax(sum / steps - 1, 0.0f);
    }
    payoffs[get_global_id(0)] = total / paths;
}
