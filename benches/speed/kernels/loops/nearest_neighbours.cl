// The eight smallest distances from each query, kept in order in a private array.
// launch: --global 64 --local 64 --arg buf:f32:512 --arg buf:f32:128:random=-16..16
// launch: --arg buf:f32:200:random=-16..16 --arg i32=100
#define KEPT 8

kernel void nearest_neighbours(global float *out, global const float2 *queries,
                               global const float2 *points, int count) {
    float2 query = queries[get_global_id(0)];
    float nearest[KEPT];
    for (int i = 0; i < KEPT; i++)
        nearest[i] = INFINITY;
    for (int point = 0; point < count; point++) {
        float2 offset = points[point] - query;
        float distance = offset.x * offset.x + offset.y * offset.y;
        if (distance >= nearest[KEPT - 1])
            continue;
        int place = KEPT - 1;
        for (; place > 0 && nearest[place - 1] > distance; place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = distance;
    }
    for (int i = 0; i < KEPT; i++)
        out[get_global_id(0) * KEPT + i] = nearest[i];
}
