import static java.nio.charset.StandardCharsets.UTF_8;

import isotok.Batch;
import isotok.DecodeOptions;
import isotok.DecodeStream;
import isotok.IsotokException;
import isotok.Options;
import isotok.Tokenizer;
import java.io.BufferedReader;
import java.io.FileNotFoundException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** As remote.mjs: it takes the calls of index.d.ts, and makes each by its counterpart in Java. */
@SuppressWarnings("unchecked")
public final class Remote {
  private static final List<Object> objects = new ArrayList<>(Collections.singleton(null));

  public static void main(String[] arguments) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    for (String line; (line = in.readLine()) != null; ) {
      out.println(json(answer((List<Object>) Json.parse(line))));
    }
  }

  private static Map<String, ?> answer(List<Object> request) throws Exception {
    try {
      Object holder = objects.get(number(request.get(0)));
      Object value = call(holder, (String) request.get(1), (List<Object>) request.get(2));
      if (!(value instanceof AutoCloseable)) return Collections.singletonMap("value", value);
      objects.add(value);
      return Map.of("object", objects.size() - 1);
    } catch (IsotokException failure) {
      String status = failure.status.name().toLowerCase(Locale.ROOT);
      return Map.of("error", status + ": " + failure.getMessage());
    } catch (FileNotFoundException failure) {
      return Map.of("error", "no_file: " + failure.getMessage());
    } catch (IllegalArgumentException failure) {
      return Map.of("error", "bad_argument: " + failure.getMessage());
    }
  }

  private static Object call(Object holder, String name, List<Object> values) throws Exception {
    Object first = values.isEmpty() ? null : values.get(0);
    Object last = values.isEmpty() ? null : values.get(values.size() - 1);
    Map<String, Object> given = last instanceof Map ? (Map<String, Object>) last : new HashMap<>();
    if (holder == null) return Tokenizer.open((String) given.get("model"));
    if (holder instanceof Tokenizer) return call((Tokenizer) holder, name, first, given);
    DecodeStream stream = (DecodeStream) holder;
    if (name.equals("step")) return stream.step(ids(first));
    return name.equals("flush") ? stream.flush() : stream.getStopped();
  }

  private static Object call(Tokenizer tok, String name, Object first, Map<String, Object> given)
      throws Exception {
    String text = first instanceof String ? (String) first : null;
    String pair = (String) given.remove("pair");
    boolean isNarrow = "int32".equals(given.remove("dtype"));
    switch (name) {
      case "encode":
        if (pair == null) return tok.encode(text, with(new Options(), given));
        return tok.encode(text, pair, with(new Options(), given));
      case "encodeDetailed":
        if (pair == null) return fields(tok.encodeDetailed(text, with(new Options(), given)));
        return fields(tok.encodeDetailed(text, pair, with(new Options(), given)));
      case "count":
        return tok.count(text, with(new Options(), given));
      case "encodeBatch":
        return fields(batch(tok, (List<?>) first, with(new Options(), given), isNarrow));
      case "encodeWindows":
        int overlap = number(taken(given, "overlap", 0.0));
        Options options = with(new Options(), given);
        if (isNarrow) return fields(tok.encodeIntWindows(text, overlap, options));
        return fields(tok.encodeWindows(text, overlap, options));
      case "decode":
        return tok.decode(ids(first), with(new DecodeOptions(), given));
      case "decodeStream":
        int[] prompt = ids(taken(given, "prompt", List.of()));
        String[] stops = taken(given, "stop", List.<String>of()).toArray(String[]::new);
        return tok.decodeStream(with(new DecodeOptions(), given), prompt, stops);
      case "token":
        return tok.token(number(first));
      case "tokenBytes":
        return tok.tokenBytes(number(first));
      case "tokenId":
        return tok.tokenId(text);
      case "setting":
        return tok.setting(text);
      case "prompts":
        return tok.getPrompts();
      case "name":
        return tok.getName();
      case "revision":
        return tok.getRevision();
      default:
        throw new AssertionError("no counterpart for " + name);
    }
  }

  private static Batch<?> batch(Tokenizer tok, List<?> items, Options options, boolean isNarrow) {
    if (items.isEmpty() || items.get(0) instanceof String) {
      List<String> texts = (List<String>) items;
      return isNarrow ? tok.encodeIntBatch(texts, options) : tok.encodeBatch(texts, options);
    }
    List<String> texts = new ArrayList<>(), pairs = new ArrayList<>();
    for (List<String> item : (List<List<String>>) items) {
      texts.add(item.get(0));
      pairs.add(item.get(1));
    }
    if (isNarrow) return tok.encodeIntBatch(texts, pairs, options);
    return tok.encodeBatch(texts, pairs, options);
  }

  private static <T> T taken(Map<String, Object> given, String name, T otherwise) {
    return given.containsKey(name) ? (T) given.remove(name) : otherwise;
  }

  /** Each option is set by the method of its name. */
  private static <T> T with(T options, Map<String, Object> given) throws Exception {
    Map<String, Method> methods = new HashMap<>();
    for (Method method : options.getClass().getMethods()) methods.put(method.getName(), method);
    for (String name : given.keySet()) {
      Object value = given.get(name);
      Class<?> type = methods.get(name).getParameterTypes()[0];
      if (type == int.class) value = number(value);
      if (type.isEnum()) value = type.getField(((String) value).toUpperCase(Locale.ROOT)).get(null);
      options = (T) methods.get(name).invoke(options, value);
    }
    return options;
  }

  /** A number beyond an int becomes the largest. */
  private static int number(Object value) {
    return ((Double) value).intValue();
  }

  private static int[] ids(Object list) {
    return ((List<?>) list).stream().mapToInt(Remote::number).toArray();
  }

  private static Map<String, Object> fields(Object result) throws Exception {
    Map<String, Object> fields = new HashMap<>();
    for (Field field : result.getClass().getFields()) {
      if (field.get(result) != null) fields.put(field.getName(), field.get(result));
    }
    return fields;
  }

  private static String json(Object value) {
    if (value instanceof String) return Json.quote((String) value);
    if (value instanceof Byte) return json(Byte.toUnsignedInt((Byte) value));
    if (value instanceof Buffer) return json(((Buffer) value).array());
    if (value instanceof Map) {
      StringJoiner members = new StringJoiner(",", "{", "}");
      ((Map<?, ?>) value).forEach((key, member) -> members.add(json(key) + ":" + json(member)));
      return members.toString();
    }
    if (value == null || !value.getClass().isArray()) return String.valueOf(value);
    StringJoiner items = new StringJoiner(",", "[", "]");
    for (int i = 0; i < Array.getLength(value); i++) items.add(json(Array.get(value, i)));
    return items.toString();
  }
}
