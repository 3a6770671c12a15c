#pragma once

#include <cmath>

// glibc's libmvec has vector forms of these, but declares them only under -ffast-math.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define EQUIPART_VECTOR_FUNCTION extern "C" __attribute__((simd("notinbranch"))) double
EQUIPART_VECTOR_FUNCTION exp(double) noexcept, log(double) noexcept, pow(double, double) noexcept,
    sin(double) noexcept, cos(double) noexcept;
#if __GLIBC_PREREQ(2, 35)
EQUIPART_VECTOR_FUNCTION tan(double) noexcept, asin(double) noexcept, acos(double) noexcept,
    atan(double) noexcept, atan2(double, double) noexcept, sinh(double) noexcept, cosh(double) noexcept,
    tanh(double) noexcept, erf(double) noexcept, erfc(double) noexcept, cbrt(double) noexcept,
    expm1(double) noexcept, log1p(double) noexcept;
#endif
#undef EQUIPART_VECTOR_FUNCTION
#endif
