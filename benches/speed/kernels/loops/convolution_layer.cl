// A layer of 3 by 3 convolutions over many channels, padded with zeros.
// launch: --global 16,8,2 --local 16,8,1 --arg buf:f32:256 --arg buf:f32:2048:random=-2..2
// launch: --arg buf:f32:288:random=-1..1 --arg i32=16 --arg i32=8 --arg i32=16
kernel void convolution_layer(global float *out, global const float *in, global const float *weights,
                              int width, int height, int channels) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    int feature = get_global_id(2);
    float sum = 0;
    for (int channel = 0; channel < channels; channel++)
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++) {
                int row = y + i - 1;
                int column = x + j - 1;
                if (row >= 0 && row < height && column >= 0 && column < width)
                    sum += in[(channel * height + row) * width + column] *
                           weights[((feature * channels + channel) * 3 + i) * 3 + j];
            }
    out[(feature * height + y) * width + x] = fmax(sum, 0.0f);
}
