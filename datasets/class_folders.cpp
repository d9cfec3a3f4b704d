#include "datasets/class_folders.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "image/decode.h"
#include "table/files.h"
#include "table/folders.h"
#include "table/source_file.h"

namespace disttrain {
namespace {

bool is_folder(const fs::path& path) { return fs::is_directory(path); }

void add_files_under(const fs::path& folder, std::vector<fs::path>& files) {
  for (const fs::path& entry : entries_of(folder)) {
    is_folder(entry) ? add_files_under(entry, files) : files.push_back(entry);
  }
}

// A folder named train with no folders in it is a class of vehicles.
std::vector<std::pair<Split, fs::path>> parts_of(const fs::path& root,
                                                 std::vector<std::string>& strays) {
  std::vector<std::pair<Split, fs::path>> parts;
  std::vector<std::string> others;
  for (const fs::path& entry : entries_of(root)) {
    const Split split = split_within(entry);
    if (split != Split::none && std::ranges::any_of(entries_of(entry), is_folder)) {
      parts.emplace_back(split, entry);
    } else if (is_folder(entry)) {
      others.push_back(entry.filename().string() + "/");
    }
  }
  std::ranges::sort(parts);
  if (!parts.empty() && parts[0].first == Split::train) {
    strays = others;
    return parts;
  }
  // The classes are at the top. Only a part's very name sets it apart from them.
  std::erase_if(parts, [](const auto& part) {
    return split_named(part.second.filename().string()) == Split::none;
  });
  parts.insert(parts.begin(), {Split::train, root});
  return parts;
}

}  // namespace

std::vector<ClassFolder> find_class_folders(const fs::path& root,
                                            const std::function<bool(const fs::path&)>& wanted,
                                            std::vector<Remark>& remarks) {
  std::vector<ClassFolder> folders;
  std::vector<std::string> strays;
  const auto skip = [&](const fs::path& path) { strays.push_back(path.lexically_relative(root)); };
  const auto parts = parts_of(root, strays);
  for (const auto& [split, part] : parts) {
    for (const fs::path& entry : entries_of(part)) {
      if (std::ranges::count(parts, entry, &std::pair<Split, fs::path>::second) > 0) continue;
      // IMDB keeps its unlabelled reviews beside the classes.
      if (!is_folder(entry) || entry.filename() == "unsup") {
        skip(entry);
        continue;
      }
      std::vector<fs::path> all;
      add_files_under(entry, all);
      ClassFolder folder{entry, split, {}};
      for (const fs::path& file : all) wanted(file) ? folder.files.push_back(file) : skip(file);
      if (!folder.files.empty()) folders.push_back(std::move(folder));
    }
  }
  if (!strays.empty()) {
    remarks.push_back(
        {false, fmt::format("skipped   {}: {}", counted(std::ssize(strays), "stray file"),
                            list_some(strays, 4))});
  }
  return folders;
}

std::vector<ClassFolder> held_out_folders(const fs::path& root,
                                          const std::function<bool(const fs::path&)>& wanted,
                                          std::vector<Remark>& remarks) {
  std::vector<ClassFolder> folders = find_class_folders(root, wanted, remarks);
  keep_last_part(folders, remarks);
  return folders;
}

std::vector<fs::path> files_under(const fs::path& path,
                                  const std::function<bool(const fs::path&)>& wanted) {
  std::vector<fs::path> files;
  fs::is_regular_file(path) ? files.push_back(path) : add_files_under(path, files);
  std::erase_if(files, std::not_fn(wanted));
  return files;
}

// A file that is named as an image and cannot be decoded must be reported, not skipped.
bool is_image_file(const fs::path& path) {
  constexpr std::array suffixes{".jpg", ".jpeg", ".png",  ".gif",  ".bmp",
                                ".tif", ".tiff", ".webp", ".heic", ".avif"};
  return std::ranges::count(suffixes, lower_case(path.extension().string())) > 0 ||
         (fs::is_regular_file(path) && is_image(first_bytes(path, 4)));
}

// Some collections number their files, and give them no suffix.
bool is_document(const fs::path& path) {
  const std::string suffix = lower_case(path.extension().string());
  return !is_bookkeeping(path) && (suffix == ".txt" || suffix == ".md" || suffix == ".eml" ||
                                   suffix.find_first_not_of(".0123456789") == std::string::npos);
}

}  // namespace disttrain
