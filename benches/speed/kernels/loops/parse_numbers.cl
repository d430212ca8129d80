// Adds up the signed decimal numbers in each line of a text.
// launch: --global 128 --local 64 --arg buf:i64:128 --arg buf:u8:8192:random=43..60 --arg i32=64
kernel void parse_numbers(global long *sums, global const uchar *text, int width) {
    global const uchar *line = text + get_global_id(0) * width;
    long sum = 0;
    uint number = 0;
    bool is_negative = false;
    for (int i = 0; i < width && line[i] != '\n'; i++) {
        uchar letter = line[i];
        if (letter >= '0' && letter <= '9') {
            number = number * 10 + (letter - '0');
            continue;
        }
        sum += is_negative ? -(long)number : number;
        number = 0;
        is_negative = letter == '-';
    }
    sums[get_global_id(0)] = sum + (is_negative ? -(long)number : number);
}
