#include "jobs/tracks/result_files.hpp"

#include "core/support/files.hpp"
#include "io/streams/gzip.hpp"
#include "io/tables/csv_syntax.hpp"

namespace hemera {

namespace {

/// The workers write the rows as CSV, and compress them if that is wanted.
class ResultFile : public TrackingOutput {
  public:
    ResultFile(ResultTable table, std::filesystem::path path) : table_(table), path_(std::move(path)) {}

    std::string identity() const override {
        return fmt::format("{} = {}", name_of(table_), has_gzip_name(path_) ? "gzip" : "text");
    }
    std::optional<std::filesystem::path> path() const override { return path_; }
    void ask(tracker::TrackingOptions& options) const override { switch_on(table_, options); }
    Bytes extract(const TrackedEvent& event) const override { return packed(csv_rows(table_, event)); }

  protected:
    Bytes packed(std::string text) const {
        return has_gzip_name(path_) && !text.empty() ? gzip_member_of_numbers(text) : std::move(text);
    }

    ResultTable table_;
    std::filesystem::path path_;
};

class CsvResultFile : public ResultFile {
  public:
    using ResultFile::ResultFile;

    void start() override {
        std::string header;
        for (const Field& field : fields_of(table_)) header += field.name + ',';
        header.back() = '\n';
        file_ = std::make_unique<PendingFile>(path_);
        file_->write(packed(header));
    }
    void take(std::string_view rows) override { file_->write(rows); }
    void finish() override { file_->commit(); }

  private:
    std::unique_ptr<PendingFile> file_;
};

/// A tree gets the same digits as a CSV file would.
class RootResultFile : public ResultFile {
  public:
    using ResultFile::ResultFile;

    void start() override { tree_ = create_table(path_, std::string(name_of(table_)), fields_of(table_)); }
    void take(std::string_view rows) override {
        CsvRow row;
        std::vector<Cell> cells;
        for (const std::string_view line : split(rows, "\n")) {
            row.add_line(line, ',');
            cells.clear();
            for (std::string& cell : row.cells) cells.push_back(cell.empty() ? Cell() : Cell(std::move(cell)));
            tree_->write(cells);
        }
    }
    void finish() override { tree_->finish(); }

  private:
    std::unique_ptr<TableWriter> tree_;
};

}  // namespace

std::unique_ptr<TrackingOutput> make_result_file(ResultTable table, std::filesystem::path path) {
    const std::string ending = lower_case(path.extension().string());
    if (ending == ".npy")
        throw InputError("{}: tables are written as CSV or ROOT. In Python, hemera.tracks() gives arrays.",
                         path.string());
    if (ending == ".root") return std::make_unique<RootResultFile>(table, std::move(path));
    return std::make_unique<CsvResultFile>(table, std::move(path));
}

}  // namespace hemera
