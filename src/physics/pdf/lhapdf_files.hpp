// Finds and reads PDF sets in the LHAPDF6 format (Buckley et al., arXiv:1412.7420), without the LHAPDF library.
// Every function here looks in the folders of LHAPDF_DATA_PATH first, and then in those that it is given.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "physics/pdf/strong_coupling.hpp"

namespace hemera {

/// The grid of one member of a PDF set.
struct PdfData {
    /// The knots in the momentum fraction x.
    std::vector<double> x{};
    /// The knots in Q^2 of all subgrids, one subgrid after the other, in GeV^2.
    std::vector<double> q_squared{};
    /// The PDG codes of the partons, with 21 for the gluon.
    std::vector<int> flavours{};
    /// The values of x f(x, Q^2). The flavour varies fastest, then x, then Q^2.
    std::vector<double> values{};

    /// The member's number in LHAPDF's index, or 0 if the set has none.
    int lhapdf_id = 0;
    /// LHAPDF's ForcePositive: 0 leaves negative values as they are, 1 raises them to 0, and 2 raises them to 1e-10.
    int force_positive = 0;
    /// Whether a point outside the grid gets the value at the nearest edge. Otherwise the grid is extrapolated.
    bool freezes_outside = false;
    StrongCoupling alpha_s;
};

/// The parts of a name "SET" or "SET/MEMBER".
struct PdfName {
    explicit PdfName(const std::string& name);

    std::string set;
    std::optional<int> member;
};

/// Reads the member "SET/MEMBER", or member 0 if the name is just "SET".
PdfData read_pdf(const std::string& name, std::vector<std::filesystem::path> folders);

/// Returns a function that reads a member of the set by its number. Several threads may call it at once.
std::function<PdfData(int)> pdf_set_reader(const std::string& set, std::vector<std::filesystem::path> folders);

/// What is common to the members of a set.
struct PdfSetInfo {
    std::filesystem::path folder;
    std::size_t members;
    /// The ErrorType, such as "replicas" or "hessian+as", which says how the members give the set's uncertainty.
    std::string error_type;
    /// The ErrorConfLevel in percent, to which the eigenvectors of a Hessian set are scaled.
    std::optional<double> confidence_level;
};
PdfSetInfo pdf_set_info(const std::string& set, std::vector<std::filesystem::path> folders);

/// The name of the installed member that has this number in LHAPDF's index.
std::optional<std::string> pdf_with_id(int lhapdf_id, std::vector<std::filesystem::path> folders);

}  // namespace hemera
