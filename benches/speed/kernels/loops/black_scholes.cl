// The prices of European calls and puts.
// launch: --global 128 --local 64 --arg buf:f32:2000 --arg buf:f32:2000 --arg buf:f32:2000:random=5..30
// launch: --arg buf:f32:2000:random=1..100 --arg buf:f32:2000:random=1..10 --arg f32=0.02 --arg f32=0.3
// launch: --arg i32=2000

// The normal distribution function, by Abramowitz and Stegun's polynomial.
static float normal(float x) {
    float t = 1 / (1 + 0.2316419f * fabs(x));
    float series = t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.821256f + t * 1.3302744f))));
    float tail = 0.39894228f * exp(-0.5f * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

kernel void black_scholes(global float *calls, global float *puts, global const float *prices,
                          global const float *strikes, global const float *years, float rate,
                          float volatility, int count) {
    for (int i = get_global_id(0); i < count; i += get_global_size(0)) {
        float price = prices[i];
        float spread = volatility * sqrt(years[i]);
        float d1 = (log(price / strikes[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
        float d2 = d1 - spread;
        float discounted = strikes[i] * exp(-rate * years[i]);
        calls[i] = price * normal(d1) - discounted * normal(d2);
        puts[i] = discounted * normal(-d2) - price * normal(-d1);
    }
}
