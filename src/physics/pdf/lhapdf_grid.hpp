// Reads the numbers in the file of one PDF member, in the format lhagrid1.
#pragma once

#include <filesystem>
#include <string_view>

#include "physics/pdf/lhapdf_files.hpp"

namespace hemera {

/// Whether the values are positive, finite and never falling. A knot may be repeated.
bool are_knots(const std::vector<double>& values);

/// The places of the knots that bound an interval of some length. So a repeated knot is kept twice inside the grid, and
/// once at its edge.
std::vector<std::size_t> bounding_knots(const std::vector<double>& knots);

std::vector<double> picked(const std::vector<double>& values, const std::vector<std::size_t>& places);

/// The file of a member has a header in YAML, and then subgrids. Each part ends with a line "---". A subgrid has a line
/// of x knots, one of Q knots and one of flavours, and then a line of values for each pair of knots.
class MemberFile {
  public:
    /// Reads the file as far as the end of its header.
    explicit MemberFile(std::filesystem::path path);
    MemberFile(const MemberFile&) = delete;
    MemberFile& operator=(const MemberFile&) = delete;

    const std::string& header() const { return header_; }
    /// Fills in the knots, flavours and values.
    void read_grid_into(PdfData& data);

  private:
    [[noreturn]] void fail(std::string_view cause) const;
    std::string_view take_line();
    /// Returns whether any text is left.
    bool skip_empty_lines();
    /// Appends the numbers of the next line that is not empty.
    void append_line_to(std::vector<double>& values);
    std::vector<double> numbers();
    void read_subgrid(PdfData& data);

    std::filesystem::path path_;
    std::string text_;
    std::string_view rest_;
    std::size_t lines_read_ = 0;
    std::string header_;
};

}  // namespace hemera
