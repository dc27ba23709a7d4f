// Lets tests/support/exports.py call a package as it calls one in JavaScript.
// A line is [an object's number, a name, arguments].
import Foundation
import Isotok

/// All options of index.d.ts.
struct Stated: Decodable {
  var model, pair, promptName, truncation, truncationSide, paddingSide, dtype: String?
  var maxLength, padLength, padId, overlap: Int?
  var addSpecialTokens, literal, embedding, flat, skipSpecialTokens, cleanUp: Bool?
  var prompt: [Int]?
  var stop: [String]?

  var options: Options {
    let sides: [String?: Options.Side] = ["left": .left, "right": .right]
    let ways: [String?: Options.Truncation] = [
      "only_first": .onlyFirst, "only_second": .onlySecond,
    ]
    return Options(
      embedding: embedding == true, promptName: promptName, maxLength: maxLength,
      padLength: padLength, addSpecialTokens: addSpecialTokens != false, literal: literal == true,
      truncation: ways[truncation] ?? .longestFirst, truncationSide: sides[truncationSide],
      paddingSide: sides[paddingSide], padId: padId)
  }
}

struct Call: Decodable {
  let holder: Int
  let name: String
  private let first: (any Decoder)?
  let stated: Stated

  init(from decoder: any Decoder) throws {
    var line = try decoder.unkeyedContainer()
    (holder, name) = (try line.decode(Int.self), try line.decode(String.self))
    var arguments = try line.nestedUnkeyedContainer()
    let takesOnlyOptions = ["load", "decodeStream"].contains(name)
    first = arguments.isAtEnd || takesOnlyOptions ? nil : try arguments.superDecoder()
    stated = arguments.isAtEnd ? Stated() : try arguments.decode(Stated.self)
  }

  func argument<Value: Decodable>(_: Value.Type = Value.self) throws -> Value {
    try Value(from: first!)
  }
}

struct Fields: Encodable {
  private struct Field: Encodable {
    let value: any Encodable
    func encode(to encoder: any Encoder) throws { try value.encode(to: encoder) }
  }

  let values: [String: any Encodable]

  init(_ values: [String: any Encodable]) { self.values = values }
  func encode(to encoder: any Encoder) throws {
    try values.mapValues(Field.init).encode(to: encoder)
  }
}

func units(_ range: Range<String.Index>, in text: String) -> [Int] {
  [range.lowerBound.utf16Offset(in: text), range.upperBound.utf16Offset(in: text)]
}

func fields(of batch: Batch<some TensorElement>) -> [String: any Encodable] {
  let tensors = [
    "inputIds": batch.inputIds, "attentionMask": batch.attentionMask, "typeIds": batch.typeIds,
    "starts": batch.starts,
  ]
  var fields: [String: any Encodable] = tensors.mapValues { $0.map { Int($0) } }
  (fields["shape"], fields["truncated"]) = (batch.shape, batch.truncated)
  return fields
}

func rows<Element: TensorElement>(_ tok: Tokenizer, _ call: Call, as type: Element.Type) throws
  -> Fields
{
  let (flat, options) = (call.stated.flat == true, call.stated.options)
  if call.name == "encodeWindows" {
    let text: String = try call.argument()
    let windows = try tok.encodeWindows(
      text, overlap: call.stated.overlap ?? 0, as: type, flat: flat, options: options)
    var fields = fields(of: windows.batch)
    fields["spans"] = windows.spans.flatMap { units($0, in: text) }
    fields["offsets"] = windows.offsets.flatMap { units($0, in: text) }
    return Fields(fields)
  }
  let single = try? call.argument([String].self)
  let both = single == nil ? try call.argument([[String]].self) : nil
  let batch = try tok.encodeBatch(
    single ?? both!.map { $0[0] }, pairs: both?.map { $0[1] }, as: type, flat: flat,
    options: options)
  return Fields(fields(of: batch))
}

func detailed(_ tok: Tokenizer, _ text: String, _ stated: Stated) throws -> Fields {
  let row = try tok.encodeDetailed(text, pair: stated.pair, options: stated.options)
  let texts = row.sequenceIds.map { $0 == 1 ? stated.pair ?? text : text }
  return Fields([
    "ids": row.ids, "attentionMask": row.attentionMask, "typeIds": row.typeIds,
    "offsets": zip(row.offsets, texts).flatMap(units), "truncated": row.truncated,
    "sequenceIds": row.sequenceIds.map { $0 ?? -1 }, "wordIds": row.wordIds.map { $0 ?? -1 },
  ])
}

func setting(_ tok: Tokenizer, _ name: String) -> Int? {
  switch name {
  case "length": tok.vocabularySize
  case "model_max_length": tok.modelMaxLength
  case "embedding_max_length": tok.embeddingMaxLength
  default: tok.tokenId(role: String(name.dropLast("_token_id".count)))
  }
}

func result(of call: Call, on holder: Any) throws -> Any {
  let (stated, skips) = (call.stated, call.stated.skipSpecialTokens == true)
  switch (holder, call.name) {
  case (_, "load"): return try Tokenizer(contentsOf: URL(fileURLWithPath: stated.model!))
  case (let tok as Tokenizer, "encode"):
    return try tok.encode(call.argument(), pair: stated.pair, options: stated.options)
  case (let tok as Tokenizer, "encodeDetailed"): return try detailed(tok, call.argument(), stated)
  case (let tok as Tokenizer, "encodeBatch"), (let tok as Tokenizer, "encodeWindows"):
    return try stated.dtype == "int32"
      ? rows(tok, call, as: Int32.self) : rows(tok, call, as: Int64.self)
  case (let tok as Tokenizer, "count"):
    return try tok.count(call.argument(), options: stated.options)
  case (let tok as Tokenizer, "decode"):
    return try tok.decode(
      call.argument([Int].self), skipSpecialTokens: skips, cleanUp: stated.cleanUp)
  case (let tok as Tokenizer, "decodeStream"):
    return try tok.decodeStream(
      prompt: stated.prompt ?? [], stop: stated.stop ?? [], skipSpecialTokens: skips,
      cleanUp: stated.cleanUp)
  case (let tok as Tokenizer, "token"): return try tok.token(call.argument(Int.self)) as Any
  case (let tok as Tokenizer, "tokenBytes"):
    return try tok.tokenBytes(call.argument(Int.self)) as Any
  case (let tok as Tokenizer, "tokenId"): return try tok.tokenId(call.argument()) as Any
  case (let tok as Tokenizer, "setting"): return try setting(tok, call.argument()) as Any
  case (let tok as Tokenizer, "prompts"): return tok.prompts
  case (let tok as Tokenizer, "name"): return tok.name
  case (let tok as Tokenizer, "revision"): return tok.revision as Any
  case (let stream as DecodeStream, "step"): return try stream.step(call.argument([Int].self))
  case (let stream as DecodeStream, "flush"): return try stream.flush()
  case (let stream as DecodeStream, "stopped"): return stream.stopped as Any
  default: fatalError("\(holder) has no \(call.name)")
  }
}

let statuses: [IsotokError.Status: String] = [
  .noFile: "no_file", .damaged: "damaged", .otherLayout: "other_layout",
  .badArgument: "bad_argument", .noMemory: "no_memory",
]
var objects: [Any] = [()]
while let line = readLine() {
  let call = try JSONDecoder().decode(Call.self, from: Data(line.utf8))
  var answer: [String: any Encodable]
  do {
    let result = try result(of: call, on: objects[call.holder])
    if let value = result as? any Encodable {
      answer = ["value": value]
    } else {
      answer = ["object": objects.count]
      objects.append(result)
    }
  } catch let error as IsotokError {
    answer = ["error": "\(statuses[error.status]!): \(error)"]
  }
  try FileHandle.standardOutput.write(contentsOf: JSONEncoder().encode(Fields(answer)) + [10])
}
