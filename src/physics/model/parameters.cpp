#include "physics/model/parameters.hpp"

#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

std::complex<double> finite(std::complex<double> value, std::string_view what) {
    if (std::isfinite(std::abs(value))) return value;
    throw InputError("with these parameters, {} is not finite. Check the inputs that it uses.", what);
}

}  // namespace

Parameters::Parameters(const ModelDefinition& model, const Values& complex_masses) : arithmetic_(model.functions) {
    constexpr int max_depth = 100;
    for (const ModelDefinition::Input& input : model.inputs) values_[input.name] = input.value;
    std::map<std::string, const ModelDefinition::Derived*> pending;
    for (const ModelDefinition::Derived& derived : model.derived) pending[derived.name] = &derived;
    for (const auto& [name, mass] : complex_masses) {
        values_[name] = mass;
        pending.erase(name);
    }
    // A parameter may be defined after one that uses it, so each is evaluated when its name is first looked up.
    int depth = 0;
    const Arithmetic::Names look_up = [&](const std::string& name) {
        if (const auto node = depth < max_depth ? pending.extract(name) : decltype(pending)::node_type()) {
            ++depth;
            try {
                const std::complex<double> value =
                    finite(arithmetic_(parse_expression(node.mapped()->formula), look_up), name);
                values_[name] = node.mapped()->is_real && complex_masses.empty() ? value.real() : value;
            } catch (const InputError& error) {
                const std::string_view cause = error.what();
                // An error that comes from another parameter already names that one.
                faults_[name] = cause.starts_with("with these") || cause.starts_with("in the parameter")
                                    ? std::string(cause)
                                    : fmt::format("in the parameter {}: {}", name, cause);
            }
            --depth;
        }
        return depth > 0 ? find(name) : nullptr;
    };
    for (const ModelDefinition::Derived& derived : model.derived) look_up(derived.name);
}

const std::complex<double>* Parameters::find(const std::string& name) const {
    if (faults_.contains(name)) throw InputError("{}", faults_.at(name));
    const auto found = values_.find(name);
    return found == values_.end() ? nullptr : &found->second;
}

std::complex<double> Parameters::evaluate(const Expression& expression) const {
    return finite(arithmetic_(expression, [this](const std::string& name) { return find(name); }), "a formula");
}

std::complex<double> Parameters::evaluate(const std::string& formula) const {
    return finite(arithmetic_(parse_expression(formula), [this](const std::string& name) { return find(name); }),
                  excerpt(formula));
}

}  // namespace hemera
