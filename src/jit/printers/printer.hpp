// Prints a routine as C statements, one for each node. All printed back ends share these statements. Each puts its own
// *dialect* before them, which defines the types and macros that they use.
#pragma once

#include <cstdint>
#include <string>

#include "jit/ir/kernel.hpp"

namespace hemera::jit {

/// Whether a cell of the workspace is read at each use, or once into a variable. On a CPU, reading it again is cheaper
/// than keeping it in one of the few registers, or spilling it.
enum class CellReads : std::uint8_t { at_each_use, once };

/// Returns the body of a function that runs the routine. Only numbers are inserted into the text, so nothing that a
/// user has written can reach a compiler. The dialect must define these names, where k is an operand's index:
///
///   types      real, integer, mask
///   constants  REAL(x), INTEGER(x)
///   data       LOAD(k), STORE(k, x), PARAMETER(k), ARGUMENT(i), SLICE(k), CELL(k, i),
///              GATHER(table, index, offset), STREAM(table, index, offset)
///   cells      TO_CELL_integer(x), FROM_CELL_integer(x), TO_CELL_mask(x), FROM_CELL_mask(x)
///   control    GUARD(mask), REPEAT(mask, length of the loop in the schedule)
///   functions  h_sqrt(x), h_select(mask, a, b) and so on, for each operation that has no C operator
std::string print_statements(const Routine& routine, CellReads reads);

/// Returns the definitions of GUARD and of the functions on reals and masks, for any dialect in which a thread works on
/// one point.
std::string scalar_operations();

}  // namespace hemera::jit
