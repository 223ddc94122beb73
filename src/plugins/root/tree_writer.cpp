#include "plugins/root/tree_writer.hpp"

#include <cmath>
#include <limits>

#include <TFile.h>
#include <TObjString.h>
#include <TTree.h>

#include "core/support/text.hpp"
#include "io/streams/result_format.hpp"
#include "plugins/root/descriptor.hpp"
#include "plugins/root/diagnostics.hpp"

namespace hemera {

namespace {

class TreeWriter : public TableWriter {
  public:
    TreeWriter(const std::filesystem::path& temporary, std::filesystem::path destination, const std::string& tree,
               const std::vector<Field>& fields)
        : destination_(std::move(destination)),
          folder_(std::filesystem::absolute(temporary).parent_path()),
          slots_(fields.size()) {
        check_name(tree);
        take_root_error();
        const TDirectory::TContext keep_current_folder;
        file_ = std::make_unique<TFile>((folder_.name() + "/" + temporary.filename().string()).c_str(), "RECREATE");
        check(!file_->IsZombie());
        TTree::SetMaxTreeSize(std::numeric_limits<Long64_t>::max());  // ROOT must not start a second file.
        tree_ = new TTree(tree.c_str(), tree.c_str(), 99, file_.get());
        tree_->SetAutoFlush(100 + cells_per_cluster / (1 + std::ssize(fields)));
        tree_->SetAutoSave(0);
        for (std::size_t i = 0; i < fields.size(); ++i) add_branch(fields[i], slots_[i]);
    }

    void write(const std::vector<Cell>& row) override {
        for (std::size_t i = 0; i < row.size(); ++i) {
            Slot& slot = slots_[i];
            const double* number = std::get_if<double>(&row[i]);
            const std::string* text = std::get_if<std::string>(&row[i]);
            if (slot.kind == Field::Kind::real) slot.real = number != nullptr ? *number : NAN;
            if (slot.kind == Field::Kind::whole) slot.whole = number != nullptr ? static_cast<Long64_t>(*number) : 0;
            if (slot.kind == Field::Kind::whole && text != nullptr) slot.whole = std::stoll(*text);
            if (slot.kind == Field::Kind::text) slot.text = text != nullptr ? *text : "";
        }
        check(tree_->Fill() >= 0);
    }

    void store_record(const std::string& record) override {
        const TObjString text(record.c_str());
        check(file_->WriteTObject(&text, record_object) > 0);
    }

    void finish() override {
        check(file_->Write() > 0);
        file_->Close();
        check(true);
    }

  private:
    /// ROOT holds a whole cluster of entries in memory, so this limits its size.
    static constexpr Long64_t cells_per_cluster = 1 << 19;

    struct Slot {
        Field::Kind kind = Field::Kind::real;
        double real = 0;
        Long64_t whole = 0;
        std::string text;
    };

    /// Refuses a name with a character that ROOT would read as a type, a length or a folder.
    void check_name(const std::string& name) const {
        if (name.empty() || name.find_first_of("/:;[]") != std::string::npos) {
            throw InputError("{}: '{}' cannot be a name in a ROOT file. Choose one without / : ; [ and ].",
                             destination_.string(), excerpt(name));
        }
    }

    void add_branch(const Field& field, Slot& slot) {
        check_name(field.name);
        slot.kind = field.kind;
        const char* name = field.name.c_str();
        if (field.kind == Field::Kind::real) tree_->Branch(name, &slot.real, (field.name + "/D").c_str());
        if (field.kind == Field::Kind::whole) tree_->Branch(name, &slot.whole, (field.name + "/L").c_str());
        if (field.kind == Field::Kind::text) tree_->Branch(name, &slot.text);
    }

    void check(bool has_succeeded) const {
        if (!take_root_error().empty() || !has_succeeded || file_->TestBit(TFile::kWriteError))
            throw std::runtime_error(
                fmt::format("writing {} failed. Make room on the disk, or raise the quota or the limit on a file's "
                            "size (ulimit -f).",
                            destination_.string()));
    }

    std::filesystem::path destination_;
    Descriptor folder_;
    std::vector<Slot> slots_;
    std::unique_ptr<TFile> file_;
    /// The file owns the tree.
    TTree* tree_ = nullptr;
};

}  // namespace

std::unique_ptr<TableWriter> create_tree_writer(const std::filesystem::path& temporary,
                                                const std::filesystem::path& destination, const std::string& tree,
                                                const std::vector<Field>& fields) {
    return std::make_unique<TreeWriter>(temporary, destination, tree, fields);
}

}  // namespace hemera
