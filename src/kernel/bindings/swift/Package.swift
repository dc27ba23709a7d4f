// swift-tools-version: 6.0
// The library `Isotok` and the example `port`. In your own package:
//   dependencies: [.package(path: "this-folder")]
//   .product(name: "Isotok", package: "this-folder")
import PackageDescription

let package = Package(
  name: "Isotok",
  platforms: [.iOS(.v16), .macOS(.v13), .tvOS(.v16), .visionOS(.v1)],
  products: [
    .library(name: "Isotok", targets: ["Isotok"]),
    .executable(name: "port", targets: ["IsotokPort"]),
  ],
  targets: [
    .target(name: "CIsotok"),
    .target(
      name: "Isotok",
      dependencies: ["CIsotok"],
      path: ".",  // a resource has to lie within its target
      exclude: ["Sources/CIsotok", "Sources/IsotokPort", "isotok-swift.sha256"],
      sources: ["Sources/Isotok"],
      resources: [.copy("model.isotok")]),
    .executableTarget(name: "IsotokPort", dependencies: ["Isotok"]),
  ],
  cxxLanguageStandard: .cxx20
)
