import java.io.File;
import java.io.IOException;
import java.util.*;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Has DL4J record seeded random networks ({@code make}), or judge recorded ones ({@code check}). */
public final class Networks {
  private static final int STEPS = 3;
  private static final int DRAWS = 20;

  public static void main(String[] arguments) throws IOException {
    if (arguments.length != 2 || !List.of("make", "check").contains(arguments[0])) {
      System.err.println("usage: Networks make|check FOLDER");
      System.exit(2);
    }
    Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
    File folder = new File(arguments[1]);
    System.exit((arguments[0].equals("make") ? make(folder) : check(folder)) ? 0 : 1);
  }

  private static boolean make(File root) throws IOException {
    var coverage = new NetworksCoverage();
    int number = 0;
    int failures = 0;
    for (var recipe : NetworksRecipes.ALL) {
      for (int variant = 0; variant < recipe.variants(); variant++) {
        File folder = new File(root, "%03d-%s".formatted(number++, recipe.name()));
        try {
          coverage.add(folder, record(recipe, variant, folder));
        } catch (RuntimeException failure) {
          System.out.println(folder.getName() + ": " + oneLine(failure));
          failures++;
        }
      }
    }
    coverage.unused().forEach(feature -> System.out.println("never used: " + feature));
    System.out.println("DL4J recorded " + (number - failures) + " of " + number + " networks");
    return failures == 0 && coverage.unused().isEmpty();
  }

  /** Draws from the recipe until a network makes a telling case, and writes that. */
  private static Map<String, INDArray> record(NetworksRecipes.Recipe recipe, int variant, File folder)
      throws IOException {
    folder.mkdirs();
    File zip = new File(folder, "model.zip");
    var seeds = new SplittableRandom(recipe.name().hashCode() * 1000L + variant);
    for (int draw = 0; draw < DRAWS; draw++) {
      var plan = new NetworksPlan(seeds.nextLong(), variant);
      recipe.steps().accept(plan);
      NetworksModel built = plan.build();
      Map<String, INDArray> arrays = plan.arrays;
      MultiDataSet batch = NetworksBatch.of(arrays);
      if (plan.trains) {
        built.fit(batch, plan.warmUpSteps);
      }
      built.save(zip);
      NetworksModel restored = NetworksModel.restore(zip);
      restored.infer(batch, arrays);
      if (!isLively(arrays.get("output0"))) {
        continue;
      }
      if (plan.trains) {
        arrays.put("scores", restored.fit(batch, STEPS));
        if (!isStable(zip, batch, restored, arrays.get("scores"))) {
          continue;
        }
        restored.save(new File(folder, "after.zip"));
      }
      NetworksBatch.write(arrays, folder);
      return arrays;
    }
    throw new IllegalStateException("every draw was saturated or unstable");
  }

  /** Tells whether an output is moderate, and mostly of distinct values. */
  private static boolean isLively(INDArray output) {
    double[] values = values(output);
    return Arrays.stream(values).allMatch(value -> Math.abs(value) < 50)
        && Arrays.stream(values).map(value -> Math.rint(value * 1e3)).distinct().count()
            > Math.min(values.length / 3, 20);
  }

  /**
   * Tells whether training ends alike from parameters that differ by rounding. It does not when,
   * say, AdaMax scales up a gradient that is zero but for rounding.
   */
  private static boolean isStable(File zip, MultiDataSet batch, NetworksModel trained, INDArray scores)
      throws IOException {
    NetworksModel nudged = NetworksModel.restore(zip);
    INDArray parameters = nudged.model().params();
    parameters.muli(parameters.dataType() == DataType.DOUBLE ? 1 + 1e-11 : 1 + 3e-7);
    double limit = tolerance(nudged) / 10;
    return difference(nudged.fit(batch, STEPS), scores, limit) == null
        && difference(parameters, trained.model().params(), limit) == null
        && parameters.amaxNumber().doubleValue() < 10;
  }

  private static boolean check(File root) {
    File[] folders = Objects.requireNonNullElse(root.listFiles(File::isDirectory), new File[0]);
    Arrays.sort(folders);
    int agreed = 0;
    for (File folder : folders) {
      List<String> faults;
      try {
        faults = faults(folder);
      } catch (IOException | RuntimeException failure) {
        faults = List.of(oneLine(failure));
      }
      if (faults.isEmpty()) {
        agreed++;
      } else {
        System.out.println(folder.getName() + ": " + String.join("; ", faults));
      }
    }
    System.out.println("DL4J agrees on " + agreed + " of " + folders.length + " networks");
    return agreed > 0 && agreed == folders.length;
  }

  private static List<String> faults(File folder) throws IOException {
    NetworksModel network = NetworksModel.restore(new File(folder, "model.zip"));
    Map<String, INDArray> given = NetworksBatch.read(folder);
    MultiDataSet batch = NetworksBatch.of(given);
    Map<String, INDArray> computed = new TreeMap<>();
    network.infer(batch, computed);
    File afterZip = new File(folder, "after.zip");
    if (given.containsKey("scores") || afterZip.exists()) {
      computed.put("scores", network.fit(batch, STEPS));
    }
    // Every output must be given; the rest is compared only if it is.
    computed.keySet().removeIf(name -> !name.startsWith("output") && !given.containsKey(name));
    given.keySet().stream()
        .filter(name -> name.matches("(output|normalized|reverted)\\d+"))
        .forEach(name -> computed.putIfAbsent(name, null));
    if (afterZip.exists()) {
      NetworksModel after = NetworksModel.restore(afterZip);
      given.put("parameters", after.model().params());
      computed.put("parameters", network.model().params());
      given.put("updater state", after.updaterState());
      computed.put("updater state", network.updaterState());
    }
    List<String> faults = new ArrayList<>();
    computed.forEach(
        (name, array) -> {
          String difference = difference(given.get(name), array, tolerance(network));
          if (difference != null) {
            faults.add(name + " " + difference);
          }
        });
    return faults;
  }

  private static double tolerance(NetworksModel network) {
    INDArray parameters = network.model().params();
    return parameters == null || parameters.dataType() == DataType.DOUBLE ? 1e-6 : 1e-4;
  }

  /** The first difference beyond the relative and absolute tolerance, or null. */
  private static String difference(INDArray found, INDArray expected, double tolerance) {
    if (found == null || expected == null) {
      return found == expected ? null : found == null ? "is missing" : "is not expected";
    }
    if (!Arrays.equals(found.shape(), expected.shape())) {
      return "has shape %s, DL4J's %s"
          .formatted(Arrays.toString(found.shape()), Arrays.toString(expected.shape()));
    }
    double[] ours = values(found);
    double[] theirs = values(expected);
    for (int index = 0; index < ours.length; index++) {
      if (!(Math.abs(ours[index] - theirs[index]) <= tolerance * (1 + Math.abs(theirs[index])))) {
        return "at %d is %s, DL4J's %s".formatted(index, ours[index], theirs[index]);
      }
    }
    return null;
  }

  private static double[] values(INDArray array) {
    return array.castTo(DataType.DOUBLE).dup('c').data().asDouble();
  }

  private static String oneLine(Exception failure) {
    String cause = failure.getCause() == null ? "" : ", from " + failure.getCause();
    return (failure + cause).replaceAll("\\s+", " ");
  }

  private Networks() {}
}
