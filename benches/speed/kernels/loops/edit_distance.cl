// Levenshtein's distance from a query to each word, with one row of the table in private memory.
// launch: --global 64 --local 64 --arg buf:i32:64 --arg buf:u8:1280:random=97..101
// launch: --arg buf:u8:24:random=97..101 --arg i32=20 --arg i32=24
#define LONGEST 63

kernel void edit_distance(global int *distances, global const uchar *words, global const uchar *query,
                          int word_length, int query_length) {
    global const uchar *word = words + get_global_id(0) * word_length;
    int row[LONGEST + 1];
    for (int j = 0; j <= query_length; j++)
        row[j] = j;
    for (int i = 1; i <= word_length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= query_length; j++) {
            int replaced = diagonal + (word[i - 1] != query[j - 1]);
            diagonal = row[j];
            row[j] = min(replaced, min(row[j], row[j - 1]) + 1);
        }
    }
    distances[get_global_id(0)] = row[query_length];
}
