// The costly steps of a set-up, as a gridpack keeps them. Each function calls `make`, unless the card's stored work
// has a result under the name `step`.
#pragma once

#include <functional>

#include "physics/amplitude/matrix_element.hpp"
#include "physics/collider/card.hpp"
#include "physics/process/equivalence.hpp"

namespace hemera {

std::vector<Subprocess> recall_subprocesses(const Card& card, const std::string& step,
                                            const std::function<std::vector<Subprocess>()>& make);
std::vector<AmplitudeClass> recall_classes(const Card& card, const std::string& step,
                                           const std::function<std::vector<AmplitudeClass>()>& make);
MatrixElement::Kernels recall_kernels(const Card& card, const std::string& step,
                                      const std::function<MatrixElement::Kernels()>& make);

}  // namespace hemera
