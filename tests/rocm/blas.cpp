// Runs rocBLAS, whose gemm is assembly that AMD generates, and compares with the host.
//
//   blas gemm TYPE TRANSPOSES M N K     such as: blas gemm f16 NT 100 100 100
//   blas others N
//
// Several of these may follow each other. Each prints one line that ends in how many elements are wrong.
// The inputs are small integers, so every sum is exact in any order.
#include <hip/hip_runtime_api.h>
#include <rocblas/rocblas.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "check.h"

static rocblas_handle handle;

struct Bfloat {
    uint16_t bits;

    // Rounds to the nearest, and ties to even.
    Bfloat(float value = 0) {
        uint32_t wide;
        memcpy(&wide, &value, sizeof wide);
        bits = (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
    }

    operator float() const {
        uint32_t wide = uint32_t(bits) << 16;
        float value;
        memcpy(&value, &wide, sizeof value);
        return value;
    }
};

static std::vector<int> small_integers(size_t count) {
    static std::minstd_rand random(1);
    std::vector<int> values(count);
    for (int &value : values) value = int(random() % 5) - 2;
    return values;
}

// Exactly as large as its elements, so that `--check bounds` sees any overrun.
template <typename T> struct OnDevice {
    T *data;
    size_t count;

    explicit OnDevice(const std::vector<int> &values) : count(values.size()) {
        std::vector<T> elements(values.begin(), values.end());
        OK(hipMalloc(&data, count * sizeof(T)));
        OK(hipMemcpy(data, elements.data(), count * sizeof(T), hipMemcpyHostToDevice));
    }

    ~OnDevice() { OK(hipFree(data)); }

    int count_wrong(const std::vector<int> &expected) const {
        std::vector<T> elements(count);
        OK(hipMemcpy(elements.data(), data, count * sizeof(T), hipMemcpyDeviceToHost));
        int wrong = 0;
        for (size_t index = 0; index < count; index++) wrong += elements[index] != T(expected[index]);
        return wrong;
    }
};

struct Shape {
    bool transposes_a, transposes_b;
    int m, n, k;

    int lda() const { return transposes_a ? k : m; }
    int ldb() const { return transposes_b ? n : k; }
};

const int ALPHA = 2, BETA = -3;

// ALPHA * a * b + BETA * c, of matrices in columns.
static std::vector<int> multiply(Shape shape, const std::vector<int> &a, const std::vector<int> &b, std::vector<int> c) {
    for (int column = 0; column < shape.n; column++) {
        for (int row = 0; row < shape.m; row++) {
            int sum = 0;
            for (int step = 0; step < shape.k; step++) {
                int left = a[shape.transposes_a ? step + row * shape.lda() : row + step * shape.lda()];
                int right = b[shape.transposes_b ? column + step * shape.ldb() : step + column * shape.ldb()];
                sum += left * right;
            }
            int &element = c[row + column * shape.m];
            element = ALPHA * sum + BETA * element;
        }
    }
    return c;
}

static rocblas_operation operation(bool transposes) {
    return transposes ? rocblas_operation_transpose : rocblas_operation_none;
}

template <typename In, typename Out, typename Sum>
static int gemm(Shape shape, rocblas_datatype in, rocblas_datatype out, rocblas_datatype sum) {
    auto a = small_integers(shape.m * shape.k), b = small_integers(shape.k * shape.n), c = small_integers(shape.m * shape.n);
    OnDevice<In> device_a(a), device_b(b);
    OnDevice<Out> device_c(c);
    Sum alpha = ALPHA, beta = BETA;
    OK(rocblas_gemm_ex(handle, operation(shape.transposes_a), operation(shape.transposes_b), shape.m, shape.n, shape.k,
                       &alpha, device_a.data, in, shape.lda(), device_b.data, in, shape.ldb(), &beta, device_c.data, out,
                       shape.m, device_c.data, out, shape.m, sum, rocblas_gemm_algo_standard, 0, 0));
    return device_c.count_wrong(multiply(shape, a, b, c));
}

static int gemm(const std::string &type, Shape shape) {
    using Complex = std::complex<float>;
    const auto f16 = rocblas_datatype_f16_r, bf16 = rocblas_datatype_bf16_r, f32 = rocblas_datatype_f32_r;
    const auto f64 = rocblas_datatype_f64_r, c32 = rocblas_datatype_f32_c;
    const auto i8 = rocblas_datatype_i8_r, i32 = rocblas_datatype_i32_r;
    if (type == "f32") return gemm<float, float, float>(shape, f32, f32, f32);
    if (type == "f64") return gemm<double, double, double>(shape, f64, f64, f64);
    if (type == "c32") return gemm<Complex, Complex, Complex>(shape, c32, c32, c32);
    if (type == "f16") return gemm<_Float16, _Float16, _Float16>(shape, f16, f16, f16);
    if (type == "f16+f32") return gemm<_Float16, _Float16, float>(shape, f16, f16, f32);
    if (type == "bf16") return gemm<Bfloat, Bfloat, float>(shape, bf16, bf16, f32);
    if (type == "i8") return gemm<int8_t, int32_t, int32_t>(shape, i8, i32, i32);
    fprintf(stderr, "there is no type %s\n", type.c_str());
    exit(2);
}

static int dot_and_axpy(int n) {
    auto x = small_integers(n), y = small_integers(n);
    OnDevice<double> device_x(x), device_y(y);
    double alpha = ALPHA, dot;
    OK(rocblas_ddot(handle, n, device_x.data, 1, device_y.data, 1, &dot));
    OK(rocblas_daxpy(handle, n, &alpha, device_x.data, 1, device_y.data, 1));
    for (int index = 0; index < n; index++) {
        dot -= x[index] * y[index];
        y[index] += ALPHA * x[index];
    }
    return (dot != 0) + device_y.count_wrong(y);
}

static int gemv(bool transposes, int n) {
    auto a = small_integers(n * n), x = small_integers(n), y = small_integers(n);
    OnDevice<float> device_a(a), device_x(x), device_y(y);
    float alpha = ALPHA, beta = BETA;
    OK(rocblas_sgemv(handle, operation(transposes), n, n, &alpha, device_a.data, n, device_x.data, 1, &beta, device_y.data, 1));
    return device_y.count_wrong(multiply({transposes, false, n, 1, n}, a, x, y));
}

static int syrk(int n) {
    auto a = small_integers(n * n), c = small_integers(n * n);
    OnDevice<float> device_a(a), device_c(c);
    float alpha = ALPHA, beta = BETA;
    OK(rocblas_ssyrk(handle, rocblas_fill_lower, rocblas_operation_none, n, n, &alpha, device_a.data, n, &beta, device_c.data, n));
    auto whole = multiply({false, true, n, n, n}, a, a, c);
    for (int column = 0; column < n; column++) std::copy_n(&whole[column + column * n], n - column, &c[column + column * n]);
    return device_c.count_wrong(c);
}

// The matrix has ones on its diagonal and one more element in each row, so its inverse is made of small integers too.
static int trsm(int n) {
    std::vector<int> a(n * n), x = small_integers(n * n);
    for (int row = 0; row < n; row++) {
        a[row + row / 2 * n] = -1;
        a[row + row * n] = 1;
    }
    OnDevice<double> device_a(a), device_b(multiply({false, false, n, n, n}, a, x, std::vector<int>(n * n)));
    double alpha = 1.0 / ALPHA;
    OK(rocblas_dtrsm(handle, rocblas_side_left, rocblas_fill_lower, rocblas_operation_none, rocblas_diagonal_non_unit, n, n,
                     &alpha, device_a.data, n, device_b.data, n));
    return device_b.count_wrong(x);
}

int main(int count, char **words) {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    OK(rocblas_create_handle(&handle));
    for (char **word = words + 1; word < words + count;) {
        if (!strcmp(word[0], "gemm")) {
            Shape shape{word[2][0] == 'T', word[2][1] == 'T', atoi(word[3]), atoi(word[4]), atoi(word[5])};
            printf("gemm %s %s %d %d %d: wrong %d\n", word[1], word[2], shape.m, shape.n, shape.k, gemm(word[1], shape));
            word += 6;
        } else {
            int n = atoi(word[1]);
            printf("others %d: wrong %d\n", n, dot_and_axpy(n * n) + gemv(false, n) + gemv(true, n) + syrk(n) + trsm(n));
            word += 2;
        }
    }
    OK(rocblas_destroy_handle(handle));
}
