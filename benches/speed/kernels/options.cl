// The Black-Scholes price of a call option.
float normal_share(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float series = k * (0.3193815f + k * (-0.3565638f + k * (1.781478f + k * (-1.821256f + k * 1.330274f))));
    float tail = 0.3989423f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1.0f - tail : tail;
}

kernel void options(global float *prices, global const float *spots, global const float *years) {
    int i = get_global_id(0);
    float spot = 30.0f + spots[i], strike = 30.0f, time = 1.0f + years[i];
    float spread = 0.3f * sqrt(time);
    float d = (log(spot / strike) + 0.065f * time) / spread;
    prices[i] = spot * normal_share(d) - strike * exp(-0.02f * time) * normal_share(d - spread);
}
