// Computes a model's derived parameters from its inputs.
#pragma once

#include "physics/model/arithmetic.hpp"

namespace hemera {

/// The values of all of a model's parameters. A parameter that cannot be evaluated is an error only where it is used.
class Parameters {
  public:
    using Values = std::map<std::string, std::complex<double>>;

    /// The complex masses replace the parameters of their names. If there are any, no derived parameter is kept real.
    explicit Parameters(const ModelDefinition& model, const Values& complex_masses = {});

    const Values& values() const { return values_; }
    /// Evaluates a formula of the parameters. It is an InputError if the result is not finite.
    std::complex<double> evaluate(const Expression& expression) const;
    std::complex<double> evaluate(const std::string& formula) const;

  private:
    const std::complex<double>* find(const std::string& name) const;

    Arithmetic arithmetic_;
    Values values_;
    /// The error message of each parameter that could not be evaluated.
    std::map<std::string, std::string> faults_;
};

}  // namespace hemera
