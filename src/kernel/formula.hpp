#pragma once

#include <complex>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/traced.hpp"

namespace hemera::kernel {

/// A parsed formula. Operators are calls under their own sign: "+", "neg", "^", "<", "and", "not", ...
struct Formula {
    enum class Kind : std::uint8_t { number, name, call };

    Kind kind = Kind::number;
    double number = 0;
    std::string name{};
    std::vector<Formula> arguments{};

    bool is_call(std::string_view function, std::size_t count) const {
        return kind == Kind::call && name == function && arguments.size() == count;
    }
};

/// Arithmetic, ^ or **, comparisons (also chained), and/or/not and function calls.
Formula parse_formula(std::string_view text);

/// Gives a name, or a call of a function that is not built in, its value. It throws InputError if it has none.
using Vocabulary = std::function<Real(const Formula&)>;

Real trace_number(const Formula& formula, const Vocabulary& vocabulary);
Mask trace_condition(const Formula& formula, const Vocabulary& vocabulary);
std::vector<std::string> built_in_functions();

/// A formula of a model's parameters, which may be complex.
std::complex<double> evaluate_complex(const Formula& formula,
                                      const std::function<std::complex<double>(const std::string&)>& value_of);

}  // namespace hemera::kernel
