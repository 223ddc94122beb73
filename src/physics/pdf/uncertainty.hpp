// Combines the predictions of the members of a PDF set to an uncertainty, by the rule that the set's ErrorType names.
// The formulas are those of Watt, arXiv:1106.5788, and the conventions are those of LHAPDF's PDFSet::uncertainty.
#pragma once

#include <optional>
#include <span>

#include "physics/pdf/lhapdf_files.hpp"

namespace hemera {

/// All errors are for one standard deviation.
struct PdfUncertainty {
    struct Error {
        double plus = 0;
        double minus = 0;
    };

    /// This is the mean of the replicas, or the value of member 0 of a Hessian set.
    double central;
    /// The error from the replicas or eigenvectors.
    Error of_fit;
    /// The error from the further members that vary parameters such as alpha_s.
    Error of_parameters;
    /// Both errors, added in quadrature.
    Error total;
};

/// `values` has the prediction of each member. There is no result if the set has no error members, or an unknown rule.
std::optional<PdfUncertainty> pdf_uncertainty(const PdfSetInfo& set, std::span<const double> values);

}  // namespace hemera
