import static org.nd4j.linalg.activations.Activation.*;

import java.util.*;
import java.util.function.DoubleSupplier;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.nd4j.linalg.activations.*;
import org.nd4j.linalg.activations.impl.*;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.*;
import org.nd4j.linalg.lossfunctions.ILossFunction;
import org.nd4j.linalg.lossfunctions.impl.*;
import org.nd4j.linalg.schedule.*;

/** Seeded random arrays and settings. */
class NetworksDice {
  enum Labels { ONE_HOT, INDEX, BINARY, SIGN, POSITIVE, REAL }

  /** A loss, with an activation and labels that suit it. */
  record Objective(ILossFunction loss, Activation activation, Labels labels) {}

  static final List<IActivation> ACTIVATIONS = new ArrayList<>();

  static {
    // RReLU trains at random, and is wrong at inference.
    EnumSet.complementOf(EnumSet.of(RRELU)).forEach(a -> ACTIVATIONS.add(a.getActivationFunction()));
    Collections.addAll(ACTIVATIONS, new ActivationLReLU(0.3), new ActivationELU(0.6),
        new ActivationThresholdedReLU(0.25), new ActivationGELU(true),
        new ActivationReLU(0.7, null, null), new ActivationReLU(null, 0.2, null),
        new ActivationReLU(null, null, 0.15), new ActivationReLU(0.9, 0.2, 0.15));
  }

  final Random random;
  DataType type = DataType.DOUBLE;

  NetworksDice(long seed) {
    random = new Random(seed);
  }

  final int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  final int[] several(int count, int least, int most) {
    return random.ints(count, least, most + 1).toArray();
  }

  /** A number of four decimals. */
  final double real(double least, double most) {
    return Math.rint(random.nextDouble(least, most) * 1e4) / 1e4;
  }

  final boolean oneIn(int count) {
    return random.nextInt(count) == 0;
  }

  @SafeVarargs
  final <T> T any(T... options) {
    return options[random.nextInt(options.length)];
  }

  final INDArray fill(DoubleSupplier value, long... shape) {
    double[] values = new double[(int) Arrays.stream(shape).reduce(1, (a, b) -> a * b)];
    Arrays.setAll(values, index -> value.getAsDouble());
    return Nd4j.createFromArray(values).reshape('c', shape).castTo(type);
  }

  final INDArray uniform(double least, double most, long... shape) {
    return fill(() -> random.nextDouble(least, most), shape);
  }

  /** A mask of [batch, time] with a full first row, ragged ends, and perhaps gaps. */
  final INDArray stepMask(long batch, long time, boolean hasGaps) {
    INDArray mask = Nd4j.ones(type, batch, time);
    for (long row = 1; row < batch; row++) {
      int length = between(3, (int) time - 1);
      for (long step = length; step < time; step++) {
        mask.putScalar(row, step, 0);
      }
      if (hasGaps && row % 2 == 1) {
        mask.putScalar(row, between(1, length - 2), 0);
      }
    }
    return mask;
  }

  final INDArray labels(Labels kind, long[] shape, int classAxis) {
    if (kind == Labels.INDEX || kind == Labels.ONE_HOT) {
      long[] collapsed = shape.clone();
      collapsed[classAxis] = 1;
      INDArray draws = uniform(0, 1, shape);
      return kind == Labels.INDEX
          ? fill(() -> random.nextLong(shape[classAxis]), collapsed)
          : draws.sub(draws.max(classAxis).reshape(collapsed)).gte(0).castTo(type);
    }
    return switch (kind) {
      case BINARY -> fill(() -> any(0, 1), shape);
      case SIGN -> fill(() -> any(-1, 1), shape);
      case POSITIVE -> uniform(0.2, 1, shape);
      default -> uniform(-1, 1, shape);
    };
  }

  /** The first ten take the class weights, which may be null. */
  final List<Objective> objectives(INDArray weights) {
    return List.of(
        new Objective(new LossMCXENT(weights), SOFTMAX, Labels.ONE_HOT),
        new Objective(new LossNegativeLogLikelihood(weights), SOFTMAX, Labels.ONE_HOT),
        new Objective(new LossMSE(weights), any(IDENTITY, TANH), Labels.REAL),
        new Objective(new LossBinaryXENT(weights), SIGMOID, Labels.BINARY),
        new Objective(new LossL2(weights), any(IDENTITY, TANH), Labels.REAL),
        new Objective(new LossMAE(weights), any(IDENTITY, TANH), Labels.REAL),
        new Objective(new LossL1(weights), any(IDENTITY, TANH), Labels.REAL),
        new Objective(new LossMSLE(weights), any(SIGMOID, SOFTPLUS), Labels.POSITIVE),
        new Objective(new LossMAPE(weights), any(IDENTITY, SIGMOID), Labels.POSITIVE),
        new Objective(new LossSparseMCXENT(weights), SOFTMAX, Labels.INDEX),
        new Objective(new LossKLD(), any(SOFTMAX, SIGMOID), Labels.POSITIVE),
        new Objective(new LossHinge(), IDENTITY, Labels.SIGN),
        new Objective(new LossSquaredHinge(), any(IDENTITY, TANH), Labels.SIGN),
        new Objective(new LossPoisson(), any(SIGMOID, SOFTPLUS), Labels.POSITIVE),
        new Objective(new LossCosineProximity(), any(IDENTITY, TANH), Labels.REAL),
        new Objective(new LossWasserstein(), any(IDENTITY, TANH), Labels.SIGN),
        new Objective(new LossMSE(), SOFTMAX, Labels.ONE_HOT));
  }

  /** RampSchedule is absent because DL4J cannot restore it. */
  final List<ISchedule> schedules(ScheduleType unit) {
    double rate = real(0.01, 0.05);
    return List.of(
        new ExponentialSchedule(unit, rate, real(0.6, 0.9)),
        new StepSchedule(unit, rate, real(0.3, 0.8), 2),
        new InverseSchedule(unit, rate, real(0.2, 0.8), real(0.5, 2)),
        new PolySchedule(unit, rate, real(1, 3), between(6, 10)),
        new SigmoidSchedule(unit, rate, real(0.3, 1), between(1, 4)),
        new MapSchedule(unit, new TreeMap<>(Map.of(0, rate, 2, rate / 2, 4, rate / 5))));
  }

  /** The first eight have a rate. AdaBelief is absent because it throws on its first step. */
  final List<IUpdater> updaters() {
    double rate = real(0.005, 0.05);
    double first = real(0.7, 0.95);
    double second = real(0.9, 0.999);
    double epsilon = any(1e-8, 1e-6, 1e-3);
    return List.of(new Sgd(rate), new Nesterovs(rate, first), new Adam(rate, first, second, epsilon),
        new AMSGrad(rate, first, second, epsilon), new AdaMax(rate, first, second, epsilon),
        new Nadam(rate / 4, first, second, epsilon), new AdaGrad(rate, epsilon),
        new RmsProp(rate / 4, first, epsilon), new AdaDelta(first, any(1e-6, 1e-4)), new NoOp());
  }

  final IUpdater updater() {
    return updaters().get(random.nextInt(9));
  }

  /** Sets the penalties whose bits are set in a number below 64. */
  final void penalise(NeuralNetConfiguration.Builder settings, int bits) {
    List<Runnable> penalties =
        List.of(
            () -> settings.l1(real(0.005, 0.03)),
            () -> settings.l2(real(0.01, 0.1)),
            () -> settings.weightDecay(real(0.01, 0.1), oneIn(2)),
            () -> settings.l1Bias(real(0.005, 0.03)),
            () -> settings.l2Bias(real(0.01, 0.1)),
            () -> settings.weightDecayBias(real(0.01, 0.1), oneIn(2)));
    BitSet.valueOf(new long[] {bits}).stream().forEach(bit -> penalties.get(bit).run());
  }
}
