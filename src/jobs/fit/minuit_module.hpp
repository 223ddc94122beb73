// The interface of the minimiser, which is loaded from lib/libhemera_minuit.so when a fit first needs it.
#pragma once

#include <functional>
#include <vector>

namespace hemera {

/// A variable-metric minimiser. The module is built with Minuit2, or with NLopt where that is missing. Being a module
/// keeps Minuit2's symbols apart from those of ROOT's own copy. Errors are for a rise of the function by 0.5. Matrices
/// have a row for each variable, with zeros for the fixed ones.
class MinuitModule {
  public:
    using Numbers = std::vector<double>;
    using Matrix = std::vector<Numbers>;

    struct Variable {
        double value;
        double error;
        /// The limits, which may be infinite.
        double low;
        double high;
        bool is_fixed;
    };
    struct Problem {
        std::function<double(const Numbers&)> value{};
        std::function<Numbers(const Numbers&)> gradient{};
        std::vector<Variable> variables;
        /// Estimates at the start, of which either may be empty. Given both, MIGRAD trusts them and spends no calls on
        /// second derivatives.
        Matrix covariance{};
        Matrix hessian{};
    };

    virtual ~MinuitModule() = default;

    /// Minimises until the expected distance to the minimum is below `distance`, or until it gives up. It returns the
    /// variables with their last values and errors either way.
    virtual std::vector<Variable> migrad(const Problem& problem, double distance) const = 0;
};

/// The type of the function that the module exports as hemera_open_minuit.
using OpenMinuitModule = const MinuitModule*();

/// Loads the module on the first call. If that fails, it throws an error that says what to install.
const MinuitModule& minuit_module();

}  // namespace hemera
