// swift-tools-version: 6.0
import PackageDescription

let package = Package(
  name: "Entrant",
  platforms: [.macOS(.v13)],
  dependencies: [.package(path: "../swift")],
  targets: [
    .executableTarget(
      name: "Entrant", dependencies: [.product(name: "Isotok", package: "swift")], path: ".")
  ]
)
