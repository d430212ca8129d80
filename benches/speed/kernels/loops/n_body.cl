// The acceleration of each body from all others, which pass through local memory.
// launch: --global 128 --local 64 --arg buf:f32:512 --arg buf:f32:512:random=0..16
// launch: --arg local:1024 --arg i32=128 --arg f32=0.25
kernel void n_body(global float4 *accelerations, global const float4 *bodies, local float4 *tile,
                   int count, float softening) {
    int item = get_local_id(0);
    int size = get_local_size(0);
    float4 self = bodies[get_global_id(0)];
    float3 sum = 0;
    for (int start = 0; start < count; start += size) {
        tile[item] = bodies[start + item];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < size; i++) {
            float3 offset = tile[i].xyz - self.xyz;
            float inverse = rsqrt(dot(offset, offset) + softening);
            sum += offset * (tile[i].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    accelerations[get_global_id(0)] = (float4)(sum, 0);
}
