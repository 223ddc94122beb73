// Opens a ROOT file for reading, and turns any damage into an InputError.
#pragma once

#include <TFile.h>

#include "io/tables/table.hpp"
#include "plugins/root/descriptor.hpp"
#include "plugins/root/diagnostics.hpp"

namespace hemera {

class RootFile {
  public:
    explicit RootFile(std::filesystem::path path);

    const std::filesystem::path& path() const { return path_; }
    /// The objects' names include their folders, as in "analysis/tree".
    const std::vector<StoredObject>& objects() const { return objects_; }
    /// A sentence for messages, such as "It holds 'a' (TTree), 'b' (TH2D)."
    std::string list_objects() const;

    /// Reads an object that objects() lists with that type. The file keeps the ownership of trees and histograms.
    template <class Object>
    Object& get(const std::string& name) const {
        Object* object = nullptr;
        checked([&] { object = file_->Get<Object>(name.c_str()); });
        if (object == nullptr) refuse_damaged("an object cannot be read");
        return *object;
    }

    /// Turns whatever goes wrong in `action` into an InputError that names the file.
    template <class Action>
    void checked(Action&& action) const {
        const MutedStderr muted;
        take_root_error();
        try {
            std::forward<Action>(action)();
        } catch (const InputError&) {
            throw;
        } catch (const std::bad_alloc&) {
            throw InputError(
                "{}: out of memory while reading it. Allow the job more; or, if the file is damaged, copy it again.",
                path_.string());
        } catch (const std::exception& error) {
            refuse_damaged(error.what());
        }
        if (const std::string error = take_root_error(); !error.empty()) refuse_damaged(error);
    }

  private:
    [[noreturn]] void refuse_damaged(std::string cause) const;
    void add_objects(TDirectory& folder, const std::string& prefix, int depth);

    std::filesystem::path path_;
    Descriptor descriptor_;
    std::unique_ptr<TFile> file_;
    std::vector<StoredObject> objects_;
};

}  // namespace hemera
