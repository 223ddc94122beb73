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

/// The format is " %*d", with a width of 1 to 4.
char* put_integer(char* at, int value, int width = 1);

}  // namespace hemera
