// Counts where a pattern occurs in each work-item's part of a text.
// launch: --global 128 --local 64 --arg buf:u32:128 --arg buf:u8:4200:random=97..100
// launch: --arg buf:u8=97,98,99,97,98 --arg i32=5 --arg i32=32
kernel void string_search(global uint *counts, global const uchar *text, constant uchar *pattern,
                          int length, int part) {
    int first = get_global_id(0) * part;
    uint count = 0;
    for (int start = first; start < first + part; start++) {
        int matched = 0;
        while (matched < length && text[start + matched] == pattern[matched])
            matched++;
        count += matched == length;
    }
    counts[get_global_id(0)] = count;
}
