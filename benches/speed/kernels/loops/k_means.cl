// Assigns each point to its nearest centre.
// launch: --global 128 --local 64 --arg buf:i32:128 --arg buf:f32:2048:random=-4..4
// launch: --arg buf:f32:160:random=-4..4 --arg i32=128 --arg i32=10 --arg i32=16
kernel void k_means(global int *labels, global const float *points, global const float *centres,
                    int count, int clusters, int features) {
    int point = get_global_id(0);
    if (point >= count)
        return;
    float least = FLT_MAX;
    int nearest = 0;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float distance = 0;
        for (int feature = 0; feature < features; feature++) {
            float difference = points[feature * count + point] - centres[cluster * features + feature];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            nearest = cluster;
        }
    }
    labels[point] = nearest;
}
