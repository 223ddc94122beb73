// Writes numbers as printf does, but several times as fast for the sizes that events have.
//
// Each function writes a space and the number at `at`, and returns the end. It may use `room_for_number` bytes.
#pragma once

#include <cstddef>

namespace hemera {

constexpr std::size_t room_for_number = 40;

/// The format is " %.17g", which reads back as the very same double.
char* put_exact(char* at, double value);

/// The format is " %.*e", with 8 to 16 decimals.
char* put_scientific(char* at, double value, int decimals);

/// Overwrites the digits of a number that put_scientific() has written with 8 decimals and an exponent of two digits,
/// in a fraction of the time. It returns false, and changes nothing, if the value has another sign or exponent or is
/// hard to round.
bool replace_digits(char* number, double value);

/// Writes 2 to 8 significant digits, with an exponent unless the value is from 0.001 to 10^(digits - 1). It is faster
/// than the others, since it may round either way within 1e-7 of a tie. It rounds alike on every machine.
char* put_rounded(char* at, double value, int digits);

/// The format is " %*d", with a width of 1 to 4.
char* put_integer(char* at, int value, int width = 1);

}  // namespace hemera
