// The squared distance from a query to each of many vectors, in pairs of halves.
// launch: --global 128 --local 64 --arg buf:f32:128 --arg buf:f16:16384:random=-1..1
// launch: --arg buf:f16:128:random=-1..1 --arg i32=64
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half_distances(global float *distances, global const half2 *vectors,
                           global const half2 *query, int pairs) {
    int vector = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < pairs; i++) {
        half2 difference = vectors[vector * pairs + i] - query[i];
        half2 square = difference * difference;
        sum += (float)square.x + (float)square.y;
    }
    distances[vector] = sum;
}
