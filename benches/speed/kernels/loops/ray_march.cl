// Steps along each ray until it touches one of some spheres or leaves the scene.
// launch: --global 16,8 --local 16,8 --arg buf:f32:128 --arg buf:f32:24:random=1..4 --arg i32=6
// launch: --arg i32=32
kernel void ray_march(global float *depths, constant float4 *spheres, int count, int most_steps) {
    float2 pixel = (float2)(get_global_id(0), get_global_id(1));
    float2 size = (float2)(get_global_size(0), get_global_size(1));
    float3 direction = fast_normalize((float3)(pixel / size, 1));
    float depth = 0;
    for (int step = 0; step < most_steps; step++) {
        float3 point = direction * depth;
        float clearance = INFINITY;
        for (int i = 0; i < count; i++)
            clearance = fmin(clearance, fast_length(point - spheres[i].xyz) - 0.25f * spheres[i].w);
        if (clearance < 0.001f)
            break;
        depth += clearance;
        if (depth > 20) {
            depth = -1;
            break;
        }
    }
    depths[get_global_id(1) * get_global_size(0) + get_global_id(0)] = depth;
}
