# Each paper's claims in our words, and the checks by which each is judged.
#
# A check is a difference that is positive where the paper is right, and asks no more than the paper
# states. `fruitbook.verdicts` has the rule that turns the checks' 95% intervals into a verdict. The
# checks were written with knowledge of shorter runs on the same data, and before their trials ran.
#
#   judged_on   the data sets that decide; results on any other stand beside the verdict
#   untested    parts of the claim that our data cannot reach, each with what a test would take
#   limits      what every verdict on the claim must be read with
#   figures     numbers from the authors' own data or machine; ours stand beside them
#   at          the page and section that measure the claim; `elsewhere` has those of any check or
#               figure that is measured in another. Both editions have the section, and end it with a card.
walnut:
  W1:
    says: Of four sharpening kernels, centre −8 is the best trade of edge against noise, and it fades black spots.
    at: 02_sharpening#w1-what-sharpening-gains-and-costs
    judged_on: [chestnut]
    limits: >-
      The paper chose by eye, and puts no price on noise. So we ask only whether some price makes −8
      the best of the four.
    checks:
      edges: Gain in the contrast of the defects' edges at −8, minus that at −4
      trade: Edge gained for each unit of noise from −4 to −8, minus the same from −8 to the better of the stronger two
      fading: Separation of spots from shell before sharpening, minus after
  W2:
    says: Y is the cleanest of the nine channels and sets the nut off best.
    at: 02_sharpening#w2-which-channel-is-best
    judged_on: [chestnut]
    limits: The paper's nuts lie on white card, so the hazelnuts on their dark ground do not count.
    checks:
      cleanest: Y's contrast-to-noise ratio in dB, minus the best other channel's
      separation: Y's separation of nut from background, minus the best other channel's
  W3:
    says: The two thresholds segment the defects, and cracks best.
    at: 03_thresholds#how-well-does-it-draw-the-defects
    judged_on: [simulated-walnut, hazelnut]
    limits: >-
      The method is for defects that are darker than the shell. Most of the chestnuts' cracks are
      paler, so their result is a limit of transfer, and no verdict on the paper. We smooth the
      histogram, which the paper does not mention; without that the search fails.
    checks:
      segments: Dice score, minus that of calling the whole nut defective
      cracks: Dice score on photos of cracks, minus that on photos of other defects
      found: Chance that more is marked on a cracked nut than on a sound one, minus 0.5
    elsewhere:
      found: 03_thresholds#the-same-nut-with-more-pixels
      settings: 03_thresholds#the-paper-s-orthogonal-experiment
    figures:
      settings: {what: "α, β, γ, b and μ from an orthogonal experiment", paper: "5, 3, 80, 3, 10"}
  W4:
    says: The nine features are the best subset of the twenty.
    at: 04_features#nine-twenty-or-another-nine
    untested:
      best: >-
        The paper names only nine of its twenty features. A test would take the other eleven, and
        outlined walnuts.
    elsewhere:
      regions: 04_features#most-regions-are-not-defects
    figures:
      regions: {what: "Regions of the seven kinds of defect, and other regions", paper: "192, 885, 166, 276, 175, 221, 352, and 26,872"}
  W5:
    says: The RBF SVM and the Rprop network lead the fifteen classifiers, and the SVM is steadier.
    at: 05_classifiers#the-race
    judged_on: [simulated-walnut]
    limits: >-
      The recall of defects alone rewards false alarms. Having seen how those differ, we added a
      reading that counts them.
    elsewhere:
      steadier: 05_classifiers#steadiness-and-speed
    checks:
      svm: The RBF SVM's mean recall, minus the best of the twelve known rivals
      rprop: Rprop's mean recall, minus the best of the twelve known rivals
      steadier: Deviation of Rprop's mean recall over the splits, minus the RBF SVM's
    untested:
      risk: >-
        Minimum-risk Bayes is whatever its costs make it, and the paper gives none. A test of the
        lead over it would take those costs.
    figures:
      svm: {what: "Mean recall of defects, RBF SVM", paper: 90.21%}
      rprop: {what: "Mean recall of defects, Rprop", paper: 90.38%}
      test: {what: "The SVM's test recall of crack, breakage and spot", paper: "93.06%, 88.31%, 89.27%"}
      training: {what: The same on its training half, paper: "94.89%, 91.92%, 92.43%"}
  W6:
    says: The SVM decides a hundred times faster than the network, and takes five times longer to train.
    at: 05_classifiers#steadiness-and-speed
    figures:
      svm decides: {what: "One decision, RBF SVM", paper: about 0.1 ms}
      rprop decides: {what: "One decision, Rprop", paper: about 10 ms}
      svm trains: {what: "Training, RBF SVM", paper: 1083.1 s}
      rprop trains: {what: "Training, Rprop", paper: 208 s}
  W7:
    says: Segmentation takes about half a second an image.
    at: 03_thresholds#w7-how-long-it-takes
    figures:
      segment: {what: One image of 1600×1200, paper: 564.4 ms}
cherry:
  C1:
    says: 714 of 720 test images are graded correctly.
    at: 04_evaluation#at-the-paper-s-full-length
    figures:
      right: {what: Test images graded correctly, paper: 714 of 720}
      crack: {what: Recall of cracks, paper: 97.5%}
      spur: {what: Recall of stimulated growth, paper: 97.5%}
      rest: {what: Mean recall of the other four classes, paper: 100%}
  C2:
    says: Sound and defective fruit are told apart almost without error, and with confidence.
    at: 04_evaluation#at-the-paper-s-full-length
    figures:
      sound: {what: Sound images called sound, paper: 100%}
      defective: {what: Defective images called defective, paper: 99%}
      sound confidence: {what: Mean score for sound on sound images, paper: 99.25%}
      defective confidence: {what: Mean score for defective on defective images, paper: 97.99%}
  C3:
    says: Training accuracy reaches 100% by step 2,300.
    at: 03_training#five-controls
    figures:
      training: {what: Training accuracy at step 2300, paper: 100%}
  C4:
    says: Shrinking the photos to 64×64 costs nothing.
    at: 03_training#five-controls
    judged_on: [simulated-cherry, plum]
    limits: The paper's layers are not given, and ours were chosen for 64 pixels.
    checks:
      size: Balanced accuracy at 64 pixels, minus that at 128, plus a tolerance of 0.03
  C5:
    says: Dropout prevents overfitting, at nearly three times the training time.
    at: 03_training#five-controls
    judged_on: [simulated-cherry, plum]
    limits: The paper cites this from other work, and gives no rate. Ours is one half.
    checks:
      gap: Training less test score without dropout, minus the same with it
    figures:
      time: {what: "Training time with dropout, over that without", paper: nearly 3}
  C6:
    says: The network beats hand-made image features.
    at: 03_training#five-controls
    judged_on: [simulated-cherry, plum]
    limits: The paper cites its rivals' scores on other photos. The rival here is our own.
    checks:
      features: The network's balanced accuracy, minus that of an SVM on hand-made features
    figures:
      features: {what: Score of hand-made features, paper: "86.8%; 95% for cracks and 89% for twins, all cited"}
  C7:
    says: It grades 25 fruit a second.
    at: 04_evaluation#speed
    figures:
      speed: {what: Fruit graded in a second, paper: "25"}
blueberry:
  B1:
    says: The tuned proportions separate the maturities better than the original colours and other proportions.
    at: 03_gain#against-simpler-enhancements
    judged_on: [blueberry]
    limits: >-
      Our copy of the paper has no formulas, so I-MSRCR is read in three ways. Separation also rises
      when lightness is merely flattened, as the best gains in CIELab do, and a classifier gains
      nothing from that.
    checks:
      original: Separation in CIELab after I-MSRCR, minus that of the original colours
      equal: Separation with 35/30/35, minus that with equal proportions
      others: The same, minus the mean over the other proportions from 25% to 45%
  B2:
    says: Adding synthetic images improves detection and confidence.
    at: 07_ablation#synthetic-images
    judged_on: [blueberry]
    limits: &narrow Our detectors have a quarter of the paper's width, and see photos of 192 pixels.
    checks:
      detection: YOLO-BLBE's mAP50 with synthetic images, minus without
      confidence: Its mean score for the true berries with them, minus without
  B3:
    says: YOLO-BLBE converges faster and higher than its rivals, and is smaller than YOLOv5s.
    at: 07_ablation#the-four-changes
    judged_on: [blueberry]
    limits: *narrow
    elsewhere:
      size: 06_models#what-each-change-costs
      saving: 06_models#what-each-change-costs
    checks:
      higher: YOLO-BLBE's test mAP50, minus YOLOv5s's
      faster: Its mean validation mAP50 over the course of training, minus YOLOv5s's
    untested:
      rivals: Our copy names no rival but YOLOv5s. A test of the rest would take their names.
    figures:
      size: {what: "Size at full width, two bytes a weight", paper: 12.75 MB}
      saving: {what: Saving over YOLOv5s, paper: 9.7%}
      plateau: {what: Passes until the validation score is within 0.01 of its last, paper: about 150}
  B4:
    says: It recognises about 98% of the berries of each maturity.
    at: 07_ablation#class-by-class
    limits: *narrow
    figures:
      ripe: {what: Ripe berries (ours is AP50), paper: 99.58%}
      semi-ripe: {what: Semi-ripe berries (ours is AP50), paper: 96.77%}
      unripe: {what: Unripe berries (ours is AP50), paper: 98.07%}
      mean: {what: Their mean, paper: 98.14%}
      precision: {what: Precision, paper: 93.74%}
      recall: {what: Recall, paper: 97.56%}
      F1: {what: F1, paper: 95.60%}
  B5:
    says: It holds under overexposure, backlight, distance and heavy occlusion.
    at: 07_ablation#hard-conditions
    judged_on: [blueberry]
    limits: *narrow
    checks:
      overexposed: Change in mAP50 when overexposed, plus a tolerance of 0.1
      backlit: The same when darkened, which stands in for backlight
      far: The same from twice as far
      occluded: Recall of berries that overlap another, minus that of the rest, plus 0.1
    figures:
      near: {what: Score of the near berries that it finds, paper: 0.98 and 0.99 in one photo}
      far: {what: Score of the far berries that it finds, paper: 0.89 to 0.93 in one photo}
  B6:
    says: It takes 0.009 s an image.
    at: experiment#finding-fruit-in-new-photos
    limits: *narrow
    figures:
      speed: {what: "One image, YOLO-BLBE", paper: 9 ms}
pear:
  P1:
    says: Eight principal components hold 99% of the variance.
    at: 03_components#p1-99-is-easy-to-reach
    judged_on: [simulated-pear]
    limits: How many components a simulated pear needs is largely built into the simulator.
    checks:
      variance: Percent of a cropped pear's variance in eight components, minus 99
    figures:
      variance: {what: Variance in eight components, paper: 99%}
  P2:
    says: The bruise shows in PC4 to PC6.
    at: 03_components#p2-where-the-bruise-is
    judged_on: [simulated-pear]
    limits: Which components a bruise falls in depends on all else that varies in a scan.
    checks:
      shows: The bruise's separation from sound skin in the best of PC4 to PC6, minus 1
  P3:
    says: ResNet50 beats k-NN, which beats the SVM.
    at: 04_models#p3-who-wins
    judged_on: [simulated-pear]
    checks:
      over knn: Accuracy of the fine-tuned ResNet50, minus k-NN's
      over svm: The same, minus the SVM's
      knn: Accuracy of k-NN, minus the SVM's
    figures:
      resnet: {what: "Accuracy, ResNet50", paper: 93.75%}
      knn: {what: "Accuracy, k-NN", paper: 85.42%}
      svm: {what: "Accuracy, SVM", paper: 83.33%}
      random: {what: "Accuracy, ResNet50, on the paper's random 9:1 split", paper: 93.75%}
      settings: {what: The grid searches' commonest choices, paper: "C = 4; k = 8, distance weights, manhattan"}
  P4:
    says: All three recognise every sound pear, and only ResNet50 never calls a bruised one sound.
    at: 04_models#p4-which-mistakes
    judged_on: [simulated-pear]
    limits: >-
      The paper tested about 16 sound and 32 bruised images. No error in so few allows a true rate
      of up to 17% and 9%, so those are the bars. How faint the bruises are is our choice.
    checks:
      sound: The lowest of the three recalls of sound pears, minus 0.83
      misses: Share of bruised pears called sound by the better of SVM and k-NN, minus ResNet50's
      never: 0.09, minus the share of bruised pears that ResNet50 calls sound
    figures:
      resnet: {what: "Recall of sound, 24 h and 48 h, ResNet50", paper: "100%, 83%, 95%"}
      knn: {what: "The same, k-NN", paper: "100%, 86%, 66%"}
      svm: {what: "The same, SVM", paper: "100%, 69%, 79%"}
  P5:
    says: The SVM and k-NN overfit.
    at: 04_models#p5-overfitting
    judged_on: [simulated-pear]
    checks:
      svm: The SVM's training accuracy, minus its test accuracy
      knn: k-NN's training accuracy, minus its test accuracy
